# Numba keys its cache on the processor's exact model, so kernels compiled on the build machine
# would be of no use on most others. Compile for a family of processors instead.
if ld.so --help | grep -q 'x86-64-v3 (supported'; then
    export NUMBA_CPU_NAME=x86-64-v3
else
    export NUMBA_CPU_NAME=generic
fi
export NUMBA_CPU_FEATURES=""
