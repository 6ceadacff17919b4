"""One module a back end, each imported only when a model needs it."""

from importlib import import_module

from inference.chat import Chat
from inference.spec import CHAT_BACKENDS, Spec
from viver.errors import ViverError

_CLASSES = {"openai": "OpenAIChat", "transformers": "TransformersChat", "vllm": "VllmChat"}


def require_chat(spec: Spec) -> None:
    if not spec.can_chat:
        raise ViverError(
            f"{spec.model} is a {spec.backend} model, which makes images and cannot answer questions. "
            f"Choose a model whose back end is one of: {', '.join(CHAT_BACKENDS)}."
        )


def connect(spec: Spec) -> Chat:
    """A way to ask this model. Keep it for the whole job, as it holds the open connections.

    It is cheap and safe in the web process: keys are read, torch is imported and weights are
    loaded only by the first `ask`.
    """
    require_chat(spec)
    chat: Chat = getattr(import_module(f"{__name__}.{spec.backend}"), _CLASSES[spec.backend])(spec)
    return chat
