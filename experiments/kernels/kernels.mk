# make kernel-pictures   draws the pictures in docs/kernels.md again

.PHONY: kernel-pictures
kernel-pictures: $(BUILD)/experiments/kernels/pictures
	$< experiments/kernels/zoo.cfg plots/docs
