"""Records the real models' replies that the demo shows: `python -m perf.record_demo`.

It needs the `local` extra. Run it when the demo's samples, its pictures or the tasks' wording change.
"""

import json

from inference import providers, verifier
from inference.calling.caller import Bill, Callers
from inference.spec import Spec
from perf.harness import new_home
from perf.train import viver
from viver import runtime
from viver.images import pixels


def main() -> None:
    with new_home():
        runtime.start()
        from benchmark import demo
        from inference import registry
        from pipelines.demo import painting
        from viver.ops import demo_setup

        spec = Spec.of(providers.SMALL_VERIFIER)
        caller = Callers().of(spec)
        scores = {}
        for picture in painting.all_pictures():
            claim = verifier.about_prompt(spec, picture.prompt, [pixels.encode(picture.paint())])
            verdict, _ = caller.grade(claim, Bill(), brief=True)
            assert verdict.score is not None
            scores[picture.key] = round(verdict.score, 4)
        painting.SCORES.write_text(json.dumps(scores, indent=0) + "\n")

        demo_setup.populate()
        for name, settings in demo.MODELS.items():
            registry.add(name, settings)
            score = viver("evaluate", demo.RELEASE, "--model", name)
            viver("run", "export", score["run"], demo.FOLDER / f"{name}.json")
            print(name, *(f"{key} {score[key]}" for key in ("overall", "ci95", "auc")), flush=True)


if __name__ == "__main__":
    main()
