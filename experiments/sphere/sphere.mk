# make sphere [SEED=1] [RESULTS=results]      all three studies of point sets on the sphere
# make sphere-sets, sphere-rates or sphere-observation      one of them

SPHERE := sphere-sets sphere-rates sphere-observation

.PHONY: sphere $(SPHERE)

sphere: $(SPHERE)

$(SPHERE): sphere-%:
	@tools/install-packages run
	@$(AGAIN) -s $(BUILD)/experiments/sphere/$*
	@$(BUILD)/experiments/sphere/$* "$(RESULTS)/sphere" $(SEED)
