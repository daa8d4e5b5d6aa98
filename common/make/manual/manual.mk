# Makes the manual page and bash completion. Read after build.mk, whose rules it uses.

.PHONY: manual
manual: $(BUILD)/manual/twinbench.1 $(BUILD)/manual/twinbench.bash
	@:

$(BUILD)/manual/manual: $(call objects,common/make/manual/manual.c) $(LIBRARY)
	$(STEP) $(CC) $(CODE) $(LDFLAGS) -o $@ $< \
	    -Wl,--whole-archive $(LIBRARY) -Wl,--no-whole-archive $(LIBS)

$(BUILD)/manual/twinbench.1: $(BUILD)/manual/manual
	$(STEP) $< page >$@

$(BUILD)/manual/twinbench.bash: $(BUILD)/manual/manual
	$(STEP) $< bash >$@

-include $(BUILD)/obj/common/make/manual/manual.d
