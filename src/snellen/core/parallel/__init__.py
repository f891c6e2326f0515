"""Threads, executors, Dask, torch.distributed, and what the CPU offers."""
