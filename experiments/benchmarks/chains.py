"""A kernel's compiled sweeps, chunk by chunk as the driver runs them."""

import time

import numpy as np

from jaxmuto.sampling.driver import chain_keys, compile_kernel


class RunningChains:
    def __init__(self, kernel, data, mesh, chains: int = 1) -> None:
        self.program, self.keys = compile_kernel(kernel, mesh), chain_keys(0, chains)
        self.data = self.program.place(data, axis=0)
        started = time.perf_counter()
        self.restart()
        self.run(0)
        self.compile_seconds = time.perf_counter() - started

    def restart(self) -> None:
        self.state, self.done = self.program.init(self.keys, self.data), 0

    def run(self, sweeps: int) -> dict[str, float]:
        """Sweep, and return the first chain's summary."""
        span = np.int32(self.done), np.int32(self.done + sweeps)
        self.state, summary = self.program.advance(self.keys, self.state, self.data, *span)
        self.done += sweeps
        return {name: np.asarray(values)[0].item() for name, values in summary.items()}
