"""A team's work from an empty home to a trained model, through every operation of the API.

It must run on every recorded release too, so it knows nothing but HTTP. Its decisions are scripted.
"""

import io
import json
import re

from tests.compatibility import stand_ins
from tests.compatibility.visitor import Visitor
from tests.support import easels, scenes
from tests.support.chat_server import verdict

BENCH = "/datasets/bench"
TRAINING = {"releases": ["v1"], "steps": 2, "prompts": 2, "rollouts": 2, "held_out": 2, "allow_overlap": True}


def png(picture):
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()


def scene_files(count):
    return {f"{number}.png": png(scenes.scene(number, size=(128, 128))) for number in range(count)}


def sample_files(prefix, pairs, first_picture):
    """A file of samples with its images. True samples name a cup, and false ones a jug."""
    files = {}
    rows = []
    for number in range(pairs):
        pair = f"{prefix}{number}"
        files[f"{pair}.png"] = png(scenes.scene(first_picture + number, size=(48, 48)))
        shared = {"pair": pair, "task": "object", "images": [f"{pair}.png"]}
        rows.append({**shared, "id": f"{pair}t", "prompt": f"A cup, {pair}.", "answer": True})
        false = {"id": f"{pair}f", "prompt": f"A jug, {pair}.", "answer": False}
        rows.append({**shared, **false, "explanation": f"There is a cup in {pair}."})
    files["samples.jsonl"] = "\n".join(json.dumps(row) for row in rows).encode()
    return files


class Tour:
    def __init__(self, admin_token, servers, notes):
        self.notes = notes
        self.servers = servers
        self.admin = Visitor(admin_token, notes)
        self.people = {}

    def run(self):
        self.accounts()
        self.models()
        self.team()
        self.authoring()
        self.queues()
        self.curating()
        self.releases()
        self.runs()
        self.sources()
        self.drafts()
        self.generators()
        self.batches()
        self.scaling()
        self.training()
        self.leaving()

    def finished(self, job_id):
        job = self.admin.get(f"/jobs/{job_id}")
        assert job["state"] == "succeeded", job
        return job

    def store_image(self, visitor, picture):
        return visitor.upload("/images", {"picture.png": png(picture)})

    def accounts(self):
        admin = self.admin
        admin.get("/schema")
        admin.get("/me")
        token = admin.post("/tokens", label="laptop")
        admin.get("/tokens")
        admin.delete(f"/tokens/{token['id']}")
        for user in admin.post("/users", names=["ann", "rob", "eve", "kim", "zed"])["users"]:
            self.people[user["name"]] = Visitor(user["token"], self.notes)
        admin.get("/users")
        admin.patch("/users/zed", active=True, admin=False)
        admin.post("/users/zed/password-link")

    def models(self):
        admin = self.admin
        stand_ins.register(admin, self.servers)
        admin.post("/models", name="spare", **self.servers["reader"].settings())
        admin.get("/models")
        admin.patch("/models/spare", max_tokens=64)
        admin.get("/models/spare")
        admin.delete("/models/spare")
        for name in ("reader", "painter", "sam"):
            self.finished(admin.post(f"/models/{name}/check", wait=30)["job"])
        image = self.store_image(admin, easels.square("red"))
        admin.get(image["url"])
        admin.post("/verify", model="reader", prompt="A jug.", images=[image["id"]])
        self.finished(
            admin.post("/verify", model="reader", prompt="A cup.", images=[image["id"]], wait=0)["job"]
        )

    def team(self):
        admin = self.admin
        admin.post("/datasets", slug="bench", policy="small-team", title="A bench")
        admin.patch(BENCH, gold_percent=0, repeat_wait_minutes=0, guidelines={"object": "Look closely."})
        admin.put(f"{BENCH}/members/ann", roles=["author"])
        admin.put(f"{BENCH}/members/rob", roles=["reviewer", "rechecker"])
        admin.put(f"{BENCH}/members/eve", roles=["evaluator"])
        admin.put(f"{BENCH}/members/kim", roles=["evaluator"])
        admin.get(f"{BENCH}/members")
        admin.get("/datasets")
        admin.get(BENCH)
        invitation = admin.post(f"{BENCH}/invitations", roles=["evaluator"], uses=2, days=3)
        admin.get(f"{BENCH}/invitations")
        admin.delete(f"{BENCH}/invitations/{invitation['id']}")

    def authoring(self):
        ann = self.people["ann"]
        image = self.store_image(ann, scenes.scene(100, size=(48, 48)))["id"]
        true = {"task": "object", "images": [image], "answer": True, "prompt": "A cup."}
        false = {**true, "answer": False, "prompt": "A jug.", "explanation": "It is a cup."}
        false["regions"] = [[1, 1, 9, 9]]
        added = ann.post(f"{BENCH}/samples", samples=[true, false], key="first")["samples"]
        ann.post(f"{BENCH}/samples/check", samples=[true, false])
        self.sample = f"{BENCH}/samples/{added[1]['id']}"
        ann.patch(self.sample, prompt="A tall jug.", revision=1, note="Harder.")
        ann.get(ann.get(self.sample)["images"][0])
        thread = ann.post(f"{self.sample}/comments", text="Is it hard enough?")["thread"]
        ann.post(f"{self.sample}/comments", text="Yes.", thread=thread, resolved=True)
        ann.get(f"{self.sample}/comments")
        self.finished(ann.upload(f"{BENCH}/import", sample_files("p", 4, first_picture=101))["job"])
        ann.get(f"{BENCH}/samples?page=1&stage=review")

    def work_through(self, visitor, queue, decide):
        while held := visitor.post(f"{queue}/next"):
            visitor.post(f"/assignments/{held['id']}/submit", **decide(held))

    def queues(self):
        rob = self.people["rob"]
        review = f"{BENCH}/queues/review"
        held = rob.post(f"{review}/next?ahead=1")
        rob.get(held["images"][0])
        rob.post(f"/assignments/{held['id']}/skip")
        rob.post(f"{review}/unskip")
        rob.post(f"{review}/leave")
        held = rob.post(f"{review}/next")
        approval = {"decision": "approve", "checks": {"hard_enough": True}, "seconds": 4}
        rob.post(f"/assignments/{held['id']}/submit", **approval)
        rob.post(f"/assignments/{held['id']}/undo")
        rob.get(review)
        self.work_through(rob, review, lambda held: approval)
        self.admin.get(f"{BENCH}/dashboard")

        # Both voters take the jug of one pair for true, which sends it to recheck.
        def vote(held):
            return {"answer": "cup" in held["prompt"] or "p0" in held["prompt"], "seconds": 3}

        for name in ("eve", "kim"):
            self.work_through(self.people[name], f"{BENCH}/queues/evaluation", vote)
            self.people[name].get(f"{BENCH}/queues/evaluation")
        self.work_through(
            rob, f"{BENCH}/queues/recheck", lambda held: {"decision": "keep", "comment": "Fair."}
        )

    def curating(self):
        admin = self.admin
        admin.post(f"{BENCH}/samples/use", filters={"q": "p3"}, use="example")
        admin.get(f"{BENCH}/guidelines")
        admin.get(self.sample)
        admin.get(f"{BENCH}/status")
        admin.get(f"{BENCH}/dashboard")
        admin.get(f"{BENCH}/export?format=zip")
        admin.get(f"{BENCH}/votes/export")

    def releases(self):
        admin = self.admin
        admin.post("/releases", name="v1", dataset="bench", whole_pairs=True)
        files = sample_files("q", 2, first_picture=101)
        self.finished(admin.upload("/import/release", files, name="other")["job"])
        admin.patch("/releases/v1", public=True)
        admin.get("/releases")
        admin.get("/releases/v1")
        admin.get("/releases/v1/samples?limit=5&offset=1")
        admin.get("/releases/v1/export")
        for subject in (BENCH, "/releases/v1"):
            self.finished(admin.post(f"{subject}/shortcuts", against_release="other")["job"])
            admin.get(f"{subject}/shortcuts")

    def runs(self):
        admin = self.admin
        good = admin.post("/releases/v1/runs", model="reader", judge="judge")
        self.finished(good["job"])
        good_run = f"/runs/{good['id']}"
        case = admin.get(f"{good_run}/audit")["next"]
        admin.post(f"{good_run}/audit", sample=case["sample"], consistent=True)
        admin.get(f"{good_run}/replies")
        admin.post(f"{good_run}/rescore", parser="standard")
        admin.patch(good_run, published=True)
        admin.get(good_run)

        poor = admin.post("/releases/v1/runs", model="agreeable")
        self.finished(admin.post(f"/runs/{poor['id']}/complete", judge="judge")["job"])
        admin.get(f"{good_run}/compare/{poor['id']}")
        rows = [{**row, "output": verdict(True)} for row in admin.get(f"{good_run}/export")]
        admin.upload("/releases/v1/runs/upload", {"replies.json": json.dumps(rows).encode()}, name="theirs")
        admin.get("/releases/v1/runs")
        admin.get("/releases/v1/leaderboard")
        admin.get("/paper/leaderboard")

        admin.delete(good_run)
        missed = admin.get("/releases/v1/missed")["samples"]
        assert missed
        admin.post("/releases/v1/recheck", samples=[missed[0]["id"]])

    def sources(self):
        admin = self.admin
        ann = self.people["ann"]
        admin.patch(f"{BENCH}/studio", quotas={"object": 20}, models=["reader", "painter", "sam"])
        ann.get(f"{BENCH}/studio")
        ann.post(f"{BENCH}/sources/match", paths=["a.png", "a.txt"], texts={"a.txt": "A cup."})
        for colour in ("green", "yellow"):
            image = self.store_image(ann, easels.square(colour))["id"]
            ann.post(f"{BENCH}/sources", sources=[{"image": image, "name": colour, "prompt": "One cup."}])
        self.finished(ann.post(f"{BENCH}/sources/generate", prompts=["A red cup."])["job"])
        first, second, _ = [source["id"] for source in ann.get(f"{BENCH}/sources")["sources"]]
        ann.get(f"{BENCH}/sources/{first}/image")
        ann.patch(f"{BENCH}/sources/{first}", credit="Our own.")
        draft = ann.post(f"{BENCH}/drafts", source=second)
        ann.get(f"{BENCH}/sources?page=1")
        admin.post(f"{BENCH}/sources/{second}/release")
        ann.delete(f"/drafts/{draft['id']}")
        admin.delete(f"{BENCH}/sources/{second}")
        self.source = first

    def drafts(self):
        ann = self.people["ann"]
        draft = ann.post(f"{BENCH}/drafts", source=self.source)
        address = f"/drafts/{draft['id']}"
        document = draft["document"]
        [image] = document["true"]["images"]
        ann.get(f"{address}/images/{image}")
        masks = ann.post(f"{address}/select", image=image, points=[[48, 48, 1]])["masks"]
        document["selection"] = {"image": image, "mask": masks[0]["mask"]}
        document["false"]["prompt"] = "One jug."
        document["explanation"] = "It is a cup."
        ann.put(address, version=draft["version"], document=document)
        edited = self.store_image(ann, easels.square("blue"))["id"]
        ann.post(f"{address}/images", image=edited, edit_of=image)
        ann.post(f"{address}/paint", action="replace", prompt="A blue jug.")
        ann.post(f"{address}/suggest", half="false")
        ann.post(f"{address}/probe", models=["reader"])
        ann.get(address)
        ann.get(f"{BENCH}/drafts")
        outcome = ann.post(f"{address}/send")
        if not outcome["samples"]:
            outcome = ann.post(f"{address}/send", accept=[finding["code"] for finding in outcome["findings"]])
        ann.get(f"{BENCH}/samples/{outcome['samples'][1]['id']}")
        sent = [sample["id"] for sample in outcome["samples"]]
        self.admin.post(f"{BENCH}/samples/send", samples=sent, stage="draft", comment="Once more.")
        ann.post(f"{BENCH}/drafts", sample=sent[0])

    def generators(self):
        admin = self.admin
        admin.get("/generators")
        admin.get("/generators/maze/preview?pairs=1&seed=1&difficulty=easy")
        order = {"dataset": "mazes", "pairs": 1, "difficulty": "easy"}
        self.finished(admin.post("/generators/maze/jobs", **order)["job"])
        self.finished(admin.upload("/generators/maze/jobs", {}, **order, seed=1)["job"])
        maze = admin.get("/datasets/mazes/samples")["samples"][0]
        admin.get(f"/datasets/mazes/samples/{maze['id']}")

    def batches(self):
        admin = self.admin
        admin.post("/datasets", slug="made")
        admin.put("/datasets/made/members/rob", roles=["auditor"])
        files = {**scene_files(4), "bare.png": png(scenes.scene(9, blocks=1))}
        recipe = {"vision": "captioner", "methods": ["image-fixed"], "min_objects": 2}
        started = admin.upload("/datasets/made/batches", files, **recipe, preview=2)
        batch = f"/batches/{started['batch']}"
        admin.get(batch)
        admin.post(f"/jobs/{started['job']}/resume")
        self.finished(started["job"])
        assert admin.get(f"{batch}/drops")["drops"]

        cleaning = {"model": "captioner", "votes": 2, "needed": 2, "batch": started["batch"]}
        admin.post("/datasets/made/clean/estimate", **cleaning)
        job_id = admin.post("/datasets/made/clean", **cleaning, budget=0.02)["job"]
        admin.post(f"/jobs/{job_id}/cancel")
        admin.post(f"/jobs/{job_id}/resume", budget=5)
        self.finished(job_id)
        self.finished(admin.post("/datasets/made/clean", **cleaning | {"model": "agreeable"})["job"])
        assert admin.post("/datasets/made/clean/restore")["restored"]

        admin.post(f"{batch}/audit", threshold=0.5, confidence=0.5)
        admin.get(batch)
        self.work_through(
            self.people["rob"], "/datasets/made/queues/audit", lambda held: {"decision": "correct"}
        )
        admin.get(batch)

        recipe = {"vision": "captioner", "generator": "painter", "prompts": ["A red cup."], "min_objects": 1}
        second = admin.post("/datasets/made/batches", **recipe, preview=1)
        admin.post(f"/batches/{second['batch']}/decide", decision="reject")
        admin.get("/datasets/made/batches")

    def scaling(self):
        admin = self.admin
        models = {"generator": "painter", "verifier": "inspector"}
        started = admin.post("/refine", prompt="A blue square.", **models, budget=3)
        self.finished(started["job"])
        address = f"/refine/{started['id']}"
        admin.post(f"{address}/branch", step=1, edit_prompt="Make it green.", more=1)
        admin.post(f"{address}/overrule", step=1, answer=True)
        admin.post(f"{address}/choose", step=2)
        admin.get(address)

        suite = {"Geneval++.jsonl": stand_ins.suite_file("red", "blue")}
        self.finished(admin.upload("/suites", suite, judge="grader", **models, budget=2)["job"])
        played = admin.post("/worlds", policy="policy", verifier="agreeable", episodes=1, retries=1)
        self.finished(played["job"])
        # Only the job's page lists its episodes.
        page = admin.client.get(played["page"]).content.decode()
        admin.get(re.search(r"/episodes/\d+", page)[0])

    def training(self):
        admin = self.admin
        started = admin.post("/trainings", name="mine", **TRAINING, test_on=["other"])
        self.finished(started["job"])
        admin.get(f"/trainings/{started['training']}")
        mazes = [{"generator": "maze", "pairs": 2, "difficulty": "easy"}]
        exported = admin.post("/trainings", name="cluster", **TRAINING, generate=mazes, engine="verl")
        self.finished(exported["job"])
        admin.get(f"/trainings/{exported['training']}/files")
        admin.get("/trainings")
        admin.post("/trainings/estimate", name="later", **TRAINING)
        study = admin.post("/studies", config={"name": "study", **TRAINING}, tasks=["object"])
        admin.get("/studies")
        admin.get(f"/studies/{study['study']}")

    def leaving(self):
        admin = self.admin
        admin.post(f"{BENCH}/members/eve/void-votes")
        admin.post(f"{BENCH}/members/eve/replace", name="zed")
        admin.delete(f"{BENCH}/members/zed")
        self.jobs = admin.get("/jobs")["jobs"]
        admin.get("/audit-log?q=bench")
        admin.get("/doctor")
        admin.post("/doctor/deep")
