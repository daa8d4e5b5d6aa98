# Makes the manual page and each shell's completion. Read after build.mk, whose rules it uses.

MANUAL := $(addprefix $(BUILD)/manual/twinbench.,1 bash zsh fish)

.PHONY: manual
manual: $(MANUAL)
	@:

$(BUILD)/manual/manual: $(call objects,$(wildcard common/make/manual/*.c)) $(LIBRARY)
	$(STEP) $(CC) $(CODE) $(LDFLAGS) -o $@ $(filter %.o,$^) \
	    -Wl,--whole-archive $(LIBRARY) -Wl,--no-whole-archive $(LIBS)

$(MANUAL): $(BUILD)/manual/twinbench.%: $(BUILD)/manual/manual
	$(STEP) $< $* >$@
