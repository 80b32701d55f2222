import os

# The tests run side by side, and idle threads of linear algebra would spin on each other's cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
