# Two OpenCL programs that compute the same thing, one of them more slowly:
#   make && twinbench diff --run ./original --run ./port --explain --patch fix.patch
all: original port

%: %.c host.h
	$(CC) $(CFLAGS) -o $@ $< -lOpenCL
