"""What an improvement is asked to do."""

from typing import Any

from pydantic import Field, JsonValue

from inference.spec import Spec
from training.config import Config
from viver.errors import ViverError
from viver.schemas import Body

SET_BY_EACH_ROUND = ("name", "base", "releases", "generate", "mix", "test_on")


class Recipe(Body):
    name: str = Field(max_length=70, description="The result is registered under this name.")
    model: str = Field(description="The registered verifier to begin with. Its weights must be local.")
    dev: str = Field(description="The release that shows its weak tasks, and picks the best round.")
    test: str = Field(description="The release that guides nothing, and is scored once at the end.")
    rounds: int = Field(2, ge=1, le=20)
    weak_tasks: int = Field(3, ge=1, le=100, description="How many tasks a round trains on.")

    releases: list[str] = Field([], max_length=50, description="To choose training samples from.")
    datasets: list[str] = Field([], max_length=50, description="The same, as accepted at the start.")
    generate: int = Field(100, ge=0, le=100_000, description="New pairs a round, for each weak task.")
    difficulty: str = Field("medium", description="Of those pairs.")
    candidates: int = Field(800, ge=8, le=200_000, description="Samples that a round tries the model on.")
    tries: int = Field(4, ge=2, le=50, description="How often it is asked each of them.")
    samples: int = Field(400, ge=8, le=200_000, description="How many of them the round trains on.")
    training: dict[str, JsonValue] = Field({}, description="The settings of each round's training.")

    def name_of(self, number: int) -> str:
        return f"{self.name}-round-{number}"

    def config(self, number: int, start: Spec, **changes: Any) -> Config:
        """The training of a round, which goes on from the weights of `start`."""
        if taken := [key for key in SET_BY_EACH_ROUND if key in self.training]:
            raise ViverError(f"Each round sets {taken[0]} itself. Leave it out of the training's settings.")
        defaults: dict[str, Any] = {"held_out": max(2, self.samples // 10)}
        if processor := start.options.get("processor"):
            defaults["processor"] = processor
        own = {"name": self.name_of(number), "base": start.model, **changes}
        first = Config.of(defaults | self.training | own)
        if first.engine == "verl" and not first.ray:
            raise ViverError("Each round needs the last one's model, so verl needs `ray`.")
        if number == 1:
            return first
        return first.model_copy(update={"warmup_steps": 0, "seed": first.seed + number - 1})
