"""Every command with `--json`, run in this process. Like the API's tour, it must run on every release."""

import json
import shlex
from collections import defaultdict
from unittest import mock

from click.testing import CliRunner

from pipelines.models import Episode
from tests.compatibility import interface, stand_ins
from tests.compatibility.api_tour import TRAINING, png, sample_files, scene_files
from tests.compatibility.records import key_paths
from tests.support import easels
from tests.support.homes import wait_until
from training.models import Study
from viver.main import viver
from viver.models import Job

# These run until they are stopped, or need a home of their own. Other tests run them for real.
NEED_A_PROCESS = {"serve", "demo", "worker", "restore", "reward serve"}


def run_command(*arguments, may_fail=False):
    """The command's JSON. The test's own database stands in for the one that it would start."""
    with mock.patch("viver.runtime.start"), mock.patch("viver.runtime.connect"):
        result = CliRunner().invoke(viver, [*map(str, arguments), "--json"])
    assert may_fail or result.exit_code == 0, (arguments, result.output, result.exception)
    return json.loads(result.stdout)


def write_files(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def toml(settings):
    return "\n".join(f"{key} = {json.dumps(value)}" for key, value in settings.items()).encode()


class CommandTour:
    def __init__(self, servers, folder):
        self.servers = servers
        self.folder = folder
        self.commands = set()
        self.output_keys = defaultdict(set)

    def viver(self, line, *, may_fail=False):
        """Run a command line, and wait for the jobs that it queued. `@` stands for the tour's folder."""
        arguments = [word.replace("@", str(self.folder)) for word in shlex.split(line)]
        output = run_command(*arguments, may_fail=may_fail)
        wait_until(lambda: not Job.objects.filter(state__in=Job.ACTIVE).exists())
        name = " ".join(arguments[:2])
        if name not in dict(interface.leaf_commands()):
            name = arguments[0]
        self.commands.add(name)
        for path, keys in key_paths(output):
            self.output_keys[f"viver {name} {path}"].update(keys)
        return output

    def run(self):
        self.write_inputs()
        self.accounts_and_models()
        self.annotation()
        self.benchmark()
        self.studio()
        self.pipelines()
        self.scaling()
        self.training()
        self.leaving()

    def write_inputs(self):
        write_files(self.folder / "pairs", sample_files("p", 4, first_picture=1))
        write_files(self.folder / "pool", scene_files(3))
        sources = {}
        for colour in ("green", "yellow"):
            sources[f"{colour}.png"] = png(easels.square(colour))
            sources[f"{colour}.txt"] = b"One cup."
        write_files(self.folder / "sources", sources)
        recipe = {"dataset": "made", "data": str(self.folder / "pool"), "vision": "captioner"}
        files = {
            "red.png": png(easels.square("red")),
            "prompts.txt": b"A red cup.",
            "Geneval++.jsonl": stand_ins.suite_file("blue"),
            "recipe.toml": toml({**recipe, "min_objects": 2}),
            "training.toml": toml({"name": "mine", **TRAINING}),
        }
        write_files(self.folder, files)

    def accounts_and_models(self):
        viver = self.viver
        viver("user add ann rob eve kim zed")
        viver("user list")
        viver("user set zed --active")
        viver("user link zed")
        token = viver("token add ann --label laptop")
        viver("token list ann")
        viver(f"token revoke ann {token['id']}")
        for name, server in self.servers.items():
            settings = "--input-price 100 --output-price 0 --concurrency 1"
            viver(f"model add {name} {shlex.join(server.arguments())} {settings}")
        viver("""model set painter --option 'sizes=["96x96"]'""")
        viver("model add sam --backend transformers --model sam2 --can segment")
        viver("model list")
        viver("model show reader")
        viver("model check reader")
        viver("verify @/red.png --prompt 'A jug.' --model reader")

    def annotation(self):
        viver = self.viver
        viver("dataset create bench --policy small-team")
        viver("dataset set bench --gold-percent 0 --repeat-wait-minutes 0")
        viver("dataset list")
        viver("dataset join bench ann --role author")
        viver("dataset join bench rob --role reviewer")
        viver("dataset join bench eve kim --role evaluator")
        viver("dataset members bench")
        viver("dataset invite bench --role evaluator")
        viver("dataset invitations bench")
        viver("import @/pairs/samples.jsonl --dataset bench --stage evaluation")
        for voter in ("eve", "kim"):
            while held := viver(f"queue next bench evaluation --as {voter}")["next"]:
                vote = shlex.quote(json.dumps({"answer": "cup" in held["prompt"]}))
                viver(f"queue submit {held['id']} {vote} --as {voter}")
        pair = (
            "--task object --prompt 'A cup.' --false-prompt 'A jug.' --explanation 'A cup.' --image @/red.png"
        )
        key = viver(f"sample add bench {pair} --as ann")["samples"][1]["key"]
        viver(f"sample edit bench {key} --prompt 'A tall jug.' --as ann")
        viver(f"sample comment bench {key} 'Hard enough?' --as ann")

        held = viver("queue next bench review --as rob")["next"]
        viver(f"queue skip {held['id']} --as rob")
        viver("queue unskip bench review --as rob")
        held = viver("queue next bench review --as rob")["next"]
        approval = shlex.quote(json.dumps({"decision": "approve"}))
        viver(f"queue submit {held['id']} {approval} --as rob")
        viver(f"queue undo {held['id']} --as rob")
        while held := viver("queue next bench review --as rob")["next"]:
            viver(f"queue submit {held['id']} {approval} --as rob")

        viver(f"sample show bench {key}")
        viver("sample list bench")
        viver(f"sample send bench {key} --to draft")
        viver("sample use bench p3t p3f --for example")
        viver("dataset guidelines bench")
        viver("dataset status bench")
        viver("dataset dashboard bench")

    def benchmark(self):
        viver = self.viver
        viver("release create v1 --dataset bench --whole-pairs")
        viver("release list")
        viver("release show v1")
        viver("release publish v1")
        viver("export @/v1.zip --release v1")
        viver("export @/votes.csv --votes bench")
        viver("import @/v1.zip --release other")
        viver("shortcuts bench --against-release other")
        good = viver("evaluate v1 --model reader --judge judge")["run"]
        poor = viver("evaluate v1 --model agreeable")["run"]
        viver(f"run complete {poor} --judge judge")
        viver(f"run show {good}")
        viver(f"run replies {good}")
        viver(f"run rescore {good}")
        viver(f"run audit {good} --same p0f")
        viver(f"run compare {good} {poor}")
        viver(f"run export {poor} @/replies.json")
        viver("score @/replies.json")
        viver("run upload @/replies.json --release v1 --name theirs")
        viver(f"run publish {good}")
        viver("run list")
        viver("leaderboard v1")
        viver("leaderboard --paper")
        viver(f"run delete {good}")
        viver("release missed v1")
        viver("release recheck v1")

    def studio(self):
        viver = self.viver
        viver("studio bench --quota object=20 --models reader,painter,sam")
        viver("source add bench @/sources --as ann")
        viver("source generate bench @/prompts.txt --as ann")
        first, second, _ = [source["id"] for source in viver("source list bench")["sources"]]
        viver(f"source edit bench {first} --credit 'Our own.' --as ann")
        spare = viver(f"draft start bench --source {second} --as ann")["id"]
        viver(f"source release bench {second}")
        viver(f"draft discard {spare}")
        viver(f"source remove bench {second}")
        draft = viver(f"draft start bench --source {first} --as ann")["id"]
        viver(f"draft select {draft} --point 48,48")
        viver(f"draft paint {draft} replace 'A blue jug.'")
        viver(f"draft suggest {draft}")
        viver(f"draft set {draft} --false-prompt 'One jug.' --explanation 'It is a cup.'")
        viver(f"draft probe {draft} --model reader")
        viver(f"draft show {draft}")
        viver("draft list bench --as ann")
        viver(f"draft send {draft}", may_fail=True)  # a finding may stop it

    def pipelines(self):
        viver = self.viver
        viver("generator list")
        viver("generator preview maze --pairs 1 --out @/sheet.png")
        job = viver("generate maze --dataset mazes --pairs 1 --background")["job"]
        viver(f"job show {job}")
        viver("generate maze --dataset mazes --pairs 1 --seed 1")
        viver("synthesize @/recipe.toml")
        viver("synthesize @/recipe.toml --dataset second --preview 1")
        [batch] = [each["id"] for each in viver("batch list made")["batches"]]
        [second] = [each["id"] for each in viver("batch list second")["batches"]]
        viver(f"batch drops {batch}")
        viver(f"clean made --model captioner --votes 2 --needed 2 --batch {batch} --estimate")
        job = viver("clean made --model captioner --votes 2 --needed 2 --budget 0.01 --background")["job"]
        viver(f"job cancel {job}")
        viver(f"job resume {job} --budget 5")
        viver(f"clean made --model captioner --votes 1 --needed 1 --batch {batch}")
        viver("clean made --model agreeable --votes 1 --needed 1")
        assert viver("unclean made")["restored"]
        viver(f"batch audit {batch} --threshold 0.5 --confidence 0.5")
        viver(f"batch show {batch}")
        viver(f"batch accept {batch}")
        viver(f"batch reject {second}")

    def scaling(self):
        viver = self.viver
        models = "--generator painter --verifier inspector"
        number = viver(f"refine 'A blue square.' {models} --budget 3")["id"]
        viver(f"refinement branch {number} 1 --edit-prompt 'Make it green.'")
        viver(f"refinement overrule {number} 1 --answer true")
        viver(f"refinement choose {number} 2")
        viver(f"refinement show {number}")
        viver(f"suite @/Geneval++.jsonl --judge grader {models} --budget 2")
        viver("world play maze --policy policy --verifier agreeable --episodes 1 --retries 1")
        viver(f"world replay {Episode.objects.first().pk}")

    def training(self):
        viver = self.viver
        number = viver("train @/training.toml")["training"]
        viver(f"training show {number}")
        exported = viver("train @/training.toml --set name=cluster --set engine=verl")["training"]
        viver(f"training download {exported} @/verl.zip")
        viver("training list")
        viver("training study @/training.toml --set name=study --task object")
        viver(f"training matrix {Study.objects.get().pk}")

    def leaving(self):
        viver = self.viver
        viver("dataset void-votes bench eve")
        viver("dataset replace bench eve zed")
        viver("dataset leave bench zed")
        viver("model remove policy")
        viver("job list")
        viver("audit-log")
        viver("doctor", may_fail=True)  # it may find fault with the machine
        viver("backup @/home.zip")
