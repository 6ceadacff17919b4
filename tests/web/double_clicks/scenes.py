"""Pages on which, between them, every button can be pressed. Each scene goes on from its last visit."""

import json
from collections.abc import Callable
from typing import NamedTuple

from django.conf import settings

from annotation import access
from annotation.models import Batch, Sample
from annotation.quality import batch_audits, gold_and_examples
from annotation.queues import skipping
from annotation.samples import admin_moves, comments
from annotation.tasks import Task, catalogue
from annotation.team import invitations
from benchmark import releases, runs
from benchmark.rankings import managing as rankings
from inference import registry
from pipelines.cleaning import job as cleaning
from pipelines.cleaning.plan import Settings
from pipelines.models import KeptReward, RewardStep
from pipelines.scaling.refine import job as refining
from studio import setup
from studio.drafts import drafting
from studio.sources import source_pool
from studio.sources.prompt_matching import Entry
from tests.benchmark.support import evaluate, imported, rows_for, upload, upload_scores
from tests.pipelines.scaling.test_suites import GENEVAL
from tests.studio.author import work
from tests.support import easels
from tests.support.chat_server import fault, verdict
from tests.support.images_server import ImagesServer
from tests.support.pages import send_files
from tests.support.pictures import png, stored
from tests.support.teams import Team, drain, rightly, take
from viver import accounts, jobs
from viver.accounts import passwords
from viver.models import Job, User

SQUARE = "A blue square."
PASSWORD = "a long enough phrase"


class Visit(NamedTuple):
    user: User | None
    path: str
    typed: dict = {}
    prepare: Callable = lambda page: None


def choose_file(name, data, field="[type=file]"):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    return lambda page: page.locator(field).first.set_input_files(file)


def press(name, **typed):
    def press_it(page):
        for field, value in typed.items():
            page.fill(f"[name={field}]", value)
        with page.expect_navigation():
            page.get_by_role("button", name=name).click()

    return press_it


def open_the_refinement(page):
    page.keyboard.press("e")
    page.wait_for_timeout(500)  # or the next press would be taken for a slip


def add_models(serve):
    registry.add("m", serve(verdict(True)).settings())
    painter = serve(easels.flawed, kind=ImagesServer, sizes=["96x96"])
    registry.add("painter", painter.settings(options={"sizes": ["96x96"]}))


def accounts_and_jobs(admin, serve):
    ann = accounts.add_user("ann", password=PASSWORD)
    accounts.add_user("bob", admin=True)
    accounts.add_user("rhea", researcher=True)
    User.objects.filter(pk=accounts.add_user("ida").pk).update(is_active=False)
    accounts.add_token(ann)
    new_password = dict.fromkeys(["new_password1", "new_password2"], "another long phrase")
    yield Visit(admin, "/", {"slug": "new"})
    yield Visit(admin, "/people", {"names": "cy", "spending_cap": "5"})
    yield Visit(admin, "/people/ann/account", {"name": "anna"})
    yield Visit(admin, "/system")
    ann.identities.create(issuer=settings.OIDC["issuer"], subject="1")
    yield Visit(ann, "/account", {"label": "laptop"})
    yield Visit(ann, "/account/password", {"old_password": PASSWORD, **new_password})
    yield Visit(None, "/login", {"username": "ann", "password": PASSWORD})
    yield Visit(None, passwords.password_link(ann, ""), new_password)
    job = Job.objects.create(kind="check-images", title="A job", created_by=admin)
    yield Visit(admin, f"/jobs/{job.pk}")
    jobs.stop(job, Job.State.CANCELLED)
    yield Visit(admin, f"/jobs/{job.pk}")
    yield Visit(admin, f"/jobs/{job.pk}/deletion", {"name": str(job.pk)})
    Job.objects.update(archived=True)
    yield Visit(admin, f"/jobs/{job.pk}/deletion", {"name": str(job.pk)})

    def post_after_the_session_has_ended(page):
        cookies = page.context.cookies()
        page.get_by_label("What the token is for").fill("laptop")
        page.context.clear_cookies(name=next(each["name"] for each in cookies if "session" in each["name"]))
        with page.expect_navigation():
            page.get_by_role("button", name="Make a token").click()
        page.context.add_cookies(cookies)

    yield Visit(ann, "/account", prepare=post_after_the_session_has_ended)


def a_dataset(admin, serve):
    team = Team("small-team")
    team.add(2, "evaluation")
    team.add(1, prefix="r")
    eve, bob = team.evaluators()
    drain(eve, "evaluation", rightly)
    drain(bob, "evaluation", rightly)
    newcomer = accounts.add_user("ned")
    catalogue.add(Task.own("fingers", name="Fingers", question="Are the fingers right?"), by=admin)
    link = invitations.create(team.dataset, ["evaluator"], site="")["link"]
    sample = team.sample("p0f")
    comments.comment(sample, "A remark.", by=admin)
    yield Visit(admin, "/tasks", {"name": "Shadows", "question": "Are the shadows right?"})
    yield Visit(admin, "/tasks/fingers", {"name": "Hands"})
    yield Visit(admin, "/datasets/bench/settings", {"lease_minutes": "9", "policy": "paper"})
    yield Visit(
        admin,
        "/datasets/bench/team",
        {"join-people": "ned", "join-roles": "author", "invite-roles": "author"},
    )
    yield Visit(admin, "/datasets/bench/team/a0", {"successor": "ned", "roles": "author"})
    yield Visit(newcomer, link)
    yield Visit(None, link, {"name": "cy", "password": PASSWORD})
    yield Visit(admin, sample.get_absolute_url(), {"field": "camera", "value": "Nikon", "text": "Agreed."})
    gold_and_examples.choose(team.dataset, Sample.objects.filter(pk=sample.pk), "gold", by=admin)
    yield Visit(admin, sample.get_absolute_url())
    yield Visit(admin, f"{team.sample('r0t').get_absolute_url()}/edit", {"prompt": "A mug."})
    pair = {"true-prompt": "A red cup.", "false-prompt": "A blue cup.", "explanation": "The cup is red."}

    def add_image(page):
        send_files(page, "[name=true]", "drop", {"a.png": png(7)})
        page.wait_for_selector(".picked li[aria-busy=false]")

    yield Visit(admin, "/datasets/bench/author", pair, add_image)
    yield Visit(admin, "/datasets/bench/shortcuts")
    yield Visit(admin, "/datasets/bench/import", {"hub": "lab/pictures"})
    yield Visit(admin, "/datasets/bench/import", prepare=press("Import from the Hub", hub="lab/pictures"))


def labelling(admin, serve):
    team = Team("consensus")
    team.add_unanswered(3, meta={"camera": "Nikon"})
    team.import_votes("u0-object", x=True)
    yield Visit(admin, "/datasets/bench/team", {"voter": "x"})
    yield Visit(admin, "/datasets/bench/samples")
    yield Visit(admin, "/datasets/bench/export", prepare=press("Download samples"))

    def choose_an_image(page):
        with page.expect_navigation():
            choose_file("a.png", png(9))(page)

    yield Visit(
        admin, "/datasets/bench/import", {"task": "object", "question": "Is it sharp?"}, choose_an_image
    )
    admin_moves.send(team.dataset.samples.exclude(key="u0-object"), "recheck", by=admin)
    yield Visit(team.join("ray", "rechecker").user, "/datasets/bench/queues/recheck")


def rankings_and_rewards(admin, serve):
    add_models(serve)
    team = Team("consensus")
    team.add_unanswered(3, meta={"model": "flux"})
    yield Visit(admin, "/datasets/bench/rankings", {"labels": "2"})
    ranking = rankings.start(team.dataset, rankings.Order(by="model", model="m", labels=1), by=admin)
    work()
    yield Visit(admin, ranking.get_absolute_url(), {"labels": "2"})
    rankings.keep_queue(ranking, True)
    yield Visit(admin, ranking.get_absolute_url(), {"labels": "2"})
    team.import_votes("u0-object", x=False, y=False, z=False)
    RewardStep.objects.create(dataset=team.dataset, step=1, scored=1, total=1)
    KeptReward.objects.create(sample=team.sample("u0-object"), step=1, reward=1)
    yield Visit(admin, "/datasets/bench/reward")
    scored, other = (imported(1, name, tasks=[task]) for name, task in (("v1", "object"), ("v2", "spatial")))
    source = upload_scores(other, lambda entry: 0.9 if entry.answer else 0.7)
    yield Visit(
        admin,
        upload_scores(scored, lambda entry: 0.6).get_absolute_url(),
        {"source": str(source.pk), "judge": "m"},
    )


def queues(admin, serve):
    team = Team("small-team")
    team.add(2)
    team.add(2, "evaluation", prefix="e")
    team.add(1, "evaluation", prefix="k")
    team.add(5, prefix="b")
    team.dataset.samples.filter(key__startswith="k").update(stage="recheck", seats=1)
    batch = Batch.objects.create(dataset=team.dataset)
    team.dataset.samples.filter(key__startswith="b").update(batch=batch, seats=0)
    yield Visit(admin, batch.get_absolute_url())
    batch_audits.start_audit(batch, batch_audits.Terms(), by=None)
    screen = "/datasets/bench/queues"
    reviewer = team.join("rey", "reviewer")
    yield Visit(reviewer.user, f"{screen}/review", {"comment": "Too easy."})
    drain(reviewer, "review", {"decision": "approve"})
    yield Visit(reviewer.user, f"{screen}/review")
    voter = team.join("eve", "evaluator")
    yield Visit(voter.user, f"{screen}/evaluation")
    while assignment := take(voter, "evaluation"):
        skipping.skip(assignment)
    yield Visit(voter.user, f"{screen}/evaluation")
    yield Visit(team.join("aud", "auditor").user, f"{screen}/audit")
    rechecker = team.join("ray", "rechecker").user
    yield Visit(rechecker, f"{screen}/recheck", {"comment": "Unclear."})
    yield Visit(rechecker, f"{screen}/recheck", {"prompt": "A mug."}, open_the_refinement)


def the_studio(admin, serve):
    add_models(serve)
    team = Team("small-team")
    entered = access.enter(admin, "bench")
    setup.configure(team.dataset, setup.Setup(models=["m", "painter"]))
    for number in range(3):
        source, _ = source_pool.add(entered, stored(number, (96, 96)), Entry("a.png", f"Cup {number}."))
    draft = drafting.start(entered)
    yield Visit(admin, "/datasets/bench/sources", {"generate-prompts": "A cup."})
    yield Visit(admin, "/datasets/bench/sources?state=claimed")
    yield Visit(admin, f"/datasets/bench/sources/{source.pk}", {"credit": "Ann"})

    def fill_in(page):
        page.get_by_label("False prompt", exact=True).fill("A jug.")
        page.get_by_label("What is wrong").fill("It is a cup.")
        page.get_by_placeholder("What to paint").fill("A jug.")
        page.get_by_role("button", name="Brush").click()
        board = page.locator("#board")
        size = board.bounding_box()
        board.click(position={"x": size["width"] * 0.75, "y": size["height"] / 2})

    def send(page):
        fill_in(page)
        page.locator("#send").click()
        page.wait_for_selector("#sent")

    yield Visit(admin, draft.get_absolute_url(), prepare=fill_in)
    yield Visit(admin, draft.get_absolute_url(), prepare=send)


def releases_and_runs(admin, serve):
    add_models(serve)
    team = Team("solo")
    team.add(3, "evaluation")
    yield Visit(admin, "/releases", {"name": "v1", "datasets": "bench"})
    release = releases.freeze("v1", team.dataset)
    rows = json.dumps(rows_for(release, lambda entry: verdict(True))).encode()
    replies = choose_file("r.json", rows, "form:has([name=upload]) [type=file]")
    yield Visit(admin, "/releases/v1", {"name": "theirs"}, replies)
    releases.publish(release, True, by=admin)
    yield Visit(admin, "/releases/v1")
    run = upload(release, wrong=lambda entry: True)
    yield Visit(admin, run.get_absolute_url(), {"judge": "m"})
    upload(release, name="as wrong", wrong=lambda entry: True)
    yield Visit(admin, "/releases/v1/missed")
    runs.publish(run, False)
    yield Visit(admin, run.get_absolute_url())
    registry.add("judge", serve("Yes").settings())
    judged = evaluate(release, serve(verdict(False)), "doubter", judge="judge")
    yield Visit(admin, f"{judged.get_absolute_url()}/audit")
    yield Visit(admin, evaluate(release, serve(fault(400, "No.")), "refuser").get_absolute_url())
    yield Visit(admin, runs.evaluate(release, "m").get_absolute_url())
    rows = b'{"task": "object", "prompt": "A cup.", "answer": true, "images": ["a.png"]}'
    yield Visit(admin, "/import/release", {"name": "v2"}, choose_file("a.jsonl", rows))
    yield Visit(admin, "/training", {"name": "trained", "releases": "v1"})
    releases.freeze("v3", team.dataset)
    registry.add("weights", {"backend": "transformers", "model": "base"})
    yield Visit(admin, "/training/improve", {"name": "better", "dev": "v1", "test": "v3"})


def models_and_pipelines(admin, serve):
    add_models(serve)
    team = Team("solo")
    team.add(2, "evaluation")
    registry.allow(registry.find("m"), accounts.add_user("rhea", researcher=True))
    accounts.add_user("ned", researcher=True)
    yield Visit(admin, "/models", {"name": "new", "model": "small"})
    yield Visit(admin, "/models/m", {"max_tokens": "77"})

    def add_image(page):
        choose_file("a.png", png(1))(page)
        page.wait_for_selector("#verify:enabled")

    yield Visit(admin, "/playground", {"prompt": "A cup."}, add_image)
    yield Visit(admin, "/generators/maze", {"dataset": "bench"})
    yield Visit(admin, "/generators/maze", prepare=press("Generate", dataset="bench"))
    yield Visit(admin, "/datasets/bench/batches", {"prompts": SQUARE, "generator": "painter"})
    yield Visit(
        admin,
        "/suites",
        {"judge": "m", "generator": "painter"},
        choose_file("Geneval++.jsonl", GENEVAL.encode()),
    )
    yield Visit(admin, "/worlds")
    yield Visit(admin, "/refine", {"prompt": "A cup."}, choose_file("a.png", png(2, (96, 96))))
    yield Visit(admin, "/datasets/bench/cleaning", prepare=press("Count the samples"))
    cleaning.start(team.dataset, Settings(model="m", votes=1, needed=1))
    work()
    yield Visit(admin, "/datasets/bench/cleaning")
    registry.add("doubter", serve(verdict(False, edit_prompt="Make it red.")).settings())
    for verifier in ("m", "doubter"):
        order = refining.NewRefinement(prompt=SQUARE, generator="painter", verifier=verifier, max_images=2)
        refinement = refining.start(order, by=admin)
        yield Visit(admin, refinement.get_absolute_url())
        jobs.cancel(refinement.job)
        yield Visit(admin, refinement.get_absolute_url())
        jobs.resume(refinement.job)
        work()
        typed = {"edit_prompt": "Make it red.", "explanation": "It is blue.", "dataset": "bench"}
        yield Visit(admin, refinement.get_absolute_url(), typed)


SCENES = [
    accounts_and_jobs,
    a_dataset,
    labelling,
    rankings_and_rewards,
    queues,
    the_studio,
    releases_and_runs,
    models_and_pipelines,
]
