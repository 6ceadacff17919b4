"""Models and machines for the arithmetic of memory. The Qwen models read one image of 1024²."""

from training.trainings.needs import GB, Devices, Shape

QWEN_7B = Shape(7_616_000_000, 677_000_000, 2_523_136, 3584, 28, 152_064, 512, 1500, 5476, 25_759_104)
QWEN_3B = Shape(3_086_000_000, 669_000_000, 1_870_848, 2048, 36, 151_936, 256, 640, 1936, 9_106_944)
SMOLVLM = Shape(170_000_000, 86_000_000, 305_280, 576, 30, 49_280, 192, 200, 1024, 3_145_728)

LAPTOP = Devices("CPU", 0, 16 * GB, 16 * GB, False, False, 1e11)


def gpus(count, gigabytes, main_gigabytes=512):
    return Devices("GPU", count, gigabytes * GB, main_gigabytes * GB, True, True, 3e14)
