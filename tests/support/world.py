"""One of everything, so that every route has something to show."""

from dataclasses import asdict

from django.core import signing

from annotation import access, datasets
from annotation.models import Batch, Sample
from annotation.quality import gold_and_examples
from annotation.queues import submitting
from annotation.samples import bulk_import, comments
from annotation.tasks import Task, catalogue
from annotation.team import invitations
from benchmark import releases
from benchmark.files.importing.target import Target
from benchmark.models import Ranking, Run
from inference import registry
from inference.verdicts import verifications
from pipelines.models import Episode, RewardStep
from pipelines.scaling.episodes import job as loops
from pipelines.scaling.refine import job as refining
from studio.drafts import revising
from studio.sources import source_pool
from studio.sources.prompt_matching import Entry
from tests.benchmark.support import upload
from tests.support.teams import Team, drain, records, rightly, take, wrongly
from training import transfer_studies
from training.config import Config
from viver import accounts
from viver.models import Job


def build(admin):
    """Eve has voted once and holds a sample. Around her are votes, gold, a thread, a release and a run.

    The researcher Rhea owns the dataset, the release, the run, a task, an import and a verification.
    """
    owner = accounts.add_user("rhea", researcher=True)
    team = Team("small-team")
    team.dataset.owner = owner
    team.dataset.save()
    task = catalogue.add(Task.own("fingers", name="Fingers", question="Are the fingers right?"), by=owner)
    team.add(3, "evaluation")
    team.add(1, "evaluation", prefix="g")
    eve, bob = team.evaluators()
    gold_and_examples.choose(team.dataset, Sample.objects.filter(key="g0f"), "gold", by=admin)
    team.dataset.gold_percent = 0
    team.dataset.save()
    comments.comment(team.sample("p0f"), "A private remark.", by=admin)
    submitting.submit(first := take(bob, "evaluation"), wrongly(first))
    others = drain(bob, "evaluation", rightly)
    submitting.submit(done := take(eve, "evaluation"), {"answer": True})
    held = take(eve, "evaluation")
    release = releases.freeze("v1", team.dataset, by=owner)
    releases.publish(release, True, by=admin)
    run = _run_on(release, by=owner)
    params = {"target": asdict(Target(dataset="bench"))}
    job = Job.objects.create(kind="import", title="A private remark", params=params, created_by=owner)
    revision, entered = held.revision, access.enter(admin, "bench")
    source, _ = source_pool.add(entered, revision.images[0], Entry("a.png", "A private remark."))
    draft = revising.start(entered, held.sample_id)
    batch = Batch.objects.create(dataset=team.dataset)
    Sample.objects.filter(key="g0t").update(batch=batch)
    model = registry.add("m", {"backend": "transformers", "model": "small"})
    registry.allow(model, owner)
    asked = verifications.start(model, prompt="A private remark.", images=revision.images, by=owner)
    invitation = invitations.create(team.dataset, ["evaluator"], site="")
    registry.add("painter", {"backend": "diffusers", "model": "weights", "can": ["generate", "edit"]})
    order = refining.NewRefinement(prompt="A private remark.", generator="painter", verifier="m")
    refinement = refining.start(order, by=admin)
    played = loops.start(loops.NewEpisodes(policy="m", episodes=1), by=admin)
    study = transfer_studies.start(Config.of({"name": "trained", "releases": ["v1"]}), ["object"], by=admin)
    ranking = Ranking.objects.create(
        dataset=team.dataset, field="model", verifier="m", labels=1, created_by=owner
    )
    ranking.images.create(
        sample=held.sample, revision=revision, group="flux", place=0, is_drawn=True, score=0.2
    )
    RewardStep.objects.create(dataset=team.dataset, step=1, scored=2, total=1)
    values = {
        "ranking_id": [ranking.pk],
        "slug": ["bench"],
        "name": ["v1", "a0"],
        "task_slug": [task.slug],
        "stage": ["review", "evaluation", "recheck", "audit"],
        "assignment_id": [held.pk, done.pk, others[0].pk],
        "sample_id": [held.sample_id, held.sample.twin.pk, done.sample_id],
        "revision_id": [revision.pk, done.revision_id],
        "digest": revision.images,
        "ticket": [signing.Signer(salt=f"upload-{admin.pk}").sign(revision.images[0])],
        **dict.fromkeys(["run_id", "other_id"], (run.pk,)),
        **dict.fromkeys(["number", "position"], (0, 1)),
        "token_id": [accounts.add_token(admin)[0].pk],
        "invitation_id": [invitation["id"]],
        "secret": [invitation["link"].rsplit("/")[-1]],
        "source_id": [source.pk],
        "draft_id": [draft.pk],
        **dict.fromkeys(["uidb64", "token", "key"], "x"),
        "job_id": [played.pk, job.pk, asked.pk],
        "generator": ["maze"],
        "offer": ["score"],
        "batch_id": [batch.pk],
        "study_id": [study.pk],
        "refinement_id": [refinement.pk],
        "episode_id": [Episode.objects.first().pk],
        "training_id": [study.trainings.get().pk],
    }
    return team, eve, values


def add_neighbour():
    """A second researcher, with a dataset, a task, a release, a run and a model of his own."""
    neighbour = accounts.add_user("ned", researcher=True)
    dataset = datasets.create("next-door", owner=neighbour)
    bulk_import.add_records(dataset, records(1, prefix="n"))
    dataset.samples.update(stage="accepted", seats=0)
    catalogue.add(Task.own("shadows", name="Shadows", question="Are the shadows right?"), by=neighbour)
    _run_on(releases.freeze("n1", dataset, by=neighbour), by=neighbour)
    registry.allow(registry.add("his", {"backend": "transformers", "model": "small"}), neighbour)
    return neighbour


def _run_on(release, *, by):
    run = upload(release)
    Run.objects.filter(pk=run.pk).update(created_by=by)
    return run
