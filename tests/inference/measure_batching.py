"""What batching gains on a GPU: `python -m tests.inference.measure_batching`.

The model has the layers of Qwen2.5-VL-7B, a vocabulary of bytes and random weights.
"""

import tempfile
import time

import torch

from inference import backends
from inference.chat import Request
from inference.spec import Spec
from tests.inference import random_model
from tests.inference.drawings import circle

REQUESTS = [Request(f"Is circle {n} red? " * 8, [circle("red", (448, 448))]) for n in range(32)]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        settings = {"backend": "transformers", "model": random_model.save(folder, "7b"), "max_tokens": 64}
        chat = backends.connect(Spec.of(settings))
        chat.ask_one(REQUESTS[0])
        print(torch.cuda.get_device_name(), "torch", torch.__version__)
        for size in (1, 4, 16, 32):
            chat.ask(REQUESTS[:size])
            torch.cuda.reset_peak_memory_stats()
            started = time.perf_counter()
            replies = [r for first in range(0, 32, size) for r in chat.ask(REQUESTS[first : first + size])]
            seconds = time.perf_counter() - started
            print(
                f"batch {size}: {len(replies) / seconds:.2f} requests/s, "
                f"{sum(reply.output_tokens for reply in replies)} tokens written, "
                f"{torch.cuda.max_memory_allocated() / 2**30:.1f} GiB"
            )
