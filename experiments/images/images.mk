# make images [RESULTS=results]      the pictures and the table of priors in docs/images.md
# make shaken                        the input of configs/deblur-image.cfg

IMAGES := deblur-image tomography edges relaxometry

.PHONY: images shaken $(IMAGES:%=picture-%)

images:
	@tools/install-packages run
	@$(AGAIN) -s --output-sync $(IMAGES:%=picture-%)
	$(BUILD)/hibis run experiments/images/priors.cfg --force --out "$(RESULTS)/images/priors"

$(IMAGES:%=picture-%): picture-%: $(BUILD)/hibis
	$< run configs/$*.cfg --quiet --force --out "$(RESULTS)/images/$*"
	cp "$(RESULTS)/images/$*/figures/field.png" plots/docs/$*.png

shaken: $(BUILD)/experiments/images/scene
	$< configs/data
