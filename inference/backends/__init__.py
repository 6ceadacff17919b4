"""One module a back end, each imported only when a model needs it."""

from importlib import import_module

from inference.chat import Chat
from inference.spec import Spec

_CLASSES = {"openai": "OpenAIChat", "transformers": "TransformersChat", "vllm": "VllmChat"}


def connect(spec: Spec) -> Chat:
    """A way to ask this model. Keep it for the whole job, as it holds the open connections.

    It is cheap and safe in the web process: keys are read, torch is imported and weights are
    loaded only by the first `ask`.
    """
    spec.require("chat")
    chat: Chat = getattr(import_module(f"{__name__}.{spec.backend}"), _CLASSES[spec.backend])(spec)
    return chat
