"""The tables of datasets, samples and people's work on them.

Anything that changes a sample, its assignments or who has seen it holds the pair's row lock.
"""

import random
import uuid

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce
from django.urls import reverse
from django.utils import timezone

from annotation.samples.content import MAX_KEY, Content
from annotation.tasks import TASKS, Task
from annotation.tasks.definition import MAX_NAME, MAX_SLUG
from viver.models import Job, User


class Stage(models.TextChoices):
    DRAFT = "draft"
    REVIEW = "review"
    EVALUATION = "evaluation"
    RECHECK = "recheck"
    ACCEPTED = "accepted"
    REMOVED = "removed"


class Role(models.TextChoices):
    AUTHOR = "author"
    REVIEWER = "reviewer"
    EVALUATOR = "evaluator"
    RECHECKER = "rechecker"
    AUDITOR = "auditor"


class Use(models.TextChoices):
    """What a finished sample does for quality control. See `annotation.quality.gold_and_examples`."""

    GOLD = "gold"
    EXAMPLE = "example"


FINISHED = (Stage.ACCEPTED, Stage.REMOVED)
GOLD = "gold"  # an assignment's stage, in the evaluation queue; its answer is never a vote
AUDIT = "audit"  # an assignment's stage; its sample stays in review
# Samples that wait for their batch's outcome. Any move makes one an ordinary sample.
BATCHED = Q(batch__isnull=False, round=1)
# `Sample.answer`, for a query over samples. It is null while a sample has none.
ANSWER = Coalesce("revision__answer", "label")
GROUPS = ("A", "B")
NO_GROUP = ""  # under consensus, every voter and sample shares this one
QUEUE_ROLES: dict[str, str] = {
    "review": Role.REVIEWER,
    "evaluation": Role.EVALUATOR,
    "recheck": Role.RECHECKER,
    AUDIT: Role.AUDITOR,
}


class OwnTask(models.Model):
    """A task that the lab has added. The paper's 16 are in `tasks/built_in.py`."""

    slug = models.CharField(max_length=MAX_SLUG, unique=True)
    name = models.CharField(max_length=MAX_NAME)
    question = models.TextField()
    guideline = models.TextField(blank=True)
    category = models.CharField(max_length=MAX_NAME)
    needs_prompt = models.BooleanField()
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["category", "id"]

    @property
    def task(self) -> Task:
        return Task.own(
            self.slug,
            name=self.name,
            question=self.question,
            guideline=self.guideline,
            category=self.category,
            needs_prompt=self.needs_prompt,
        )


class Dataset(models.Model):
    slug = models.CharField(max_length=64, unique=True)
    title = models.CharField(max_length=200, blank=True)
    policy = models.CharField(max_length=20, help_text="The preset that the settings began from.")
    reviews = models.PositiveSmallIntegerField()
    votes = models.PositiveSmallIntegerField()
    recheck_misses = models.PositiveSmallIntegerField()
    self_review = models.BooleanField()
    reviewer_rechecks = models.BooleanField()
    lease_minutes = models.PositiveSmallIntegerField(default=5)
    repeat_wait_minutes = models.PositiveIntegerField(default=60)
    gold_percent = models.PositiveSmallIntegerField(default=10)
    consensus = models.BooleanField(
        default=False, help_text="Any evaluator may vote, and votes give answers."
    )
    stop_early = models.BooleanField(default=False, help_text="Voting ends once the majority is settled.")
    agreement_percent = models.PositiveSmallIntegerField(
        default=0, help_text="A majority with a smaller share of the votes goes to recheck."
    )
    guidelines = models.JSONField(default=dict, help_text='Text by task, or under "all".')
    owner = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", help_text="A researcher who runs it, as admins do."
    )
    archived = models.BooleanField(default=False, db_default=False, help_text="It is left out of lists.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.title or self.slug

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.slug])

    def count_set_aside(self) -> int:
        return self.samples.filter(stage=Stage.EVALUATION, is_set_aside=True).count()


class Member(models.Model):
    """A person's place in a dataset. One who leaves keeps the row, with no roles, and so their group."""

    class Placed(models.TextChoices):
        AUTO = "auto"  # moved as needed to keep the groups even
        CHOSEN = "chosen"  # by an admin, or by starting work
        FIXED = "fixed"  # by their first vote

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    roles = ArrayField(models.CharField(max_length=10, choices=Role), default=list)
    group = models.CharField(max_length=1, blank=True)
    placed = models.CharField(max_length=10, choices=Placed, default=Placed.AUTO)
    cursor = models.BigIntegerField(default=0, help_text="Nothing in the line up to here is for them.")
    last_image_set = models.BigIntegerField(null=True, help_text="That of their latest blind lease.")
    votes_final_at = models.DateTimeField(null=True, help_text="Earlier votes cannot be undone.")

    class Meta:
        constraints = [models.UniqueConstraint("dataset", "user", name="member_once")]

    @property
    def is_blind(self) -> bool:
        return Role.EVALUATOR in self.roles and self.dataset.votes > 0

    @property
    def voting_group(self) -> str:
        """The group whose samples they get. A `group` from before a change to consensus is only a record."""
        return NO_GROUP if self.dataset.consensus else self.group


class Invitation(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    roles = ArrayField(models.CharField(max_length=10, choices=Role))
    group = models.CharField(max_length=1, blank=True)
    replaces = models.ForeignKey(
        Member,
        models.CASCADE,
        null=True,
        related_name="successor_links",
        help_text="Whoever accepts it takes this member's place.",
    )
    uses_left = models.PositiveSmallIntegerField()
    expires_at = models.DateTimeField()


class Pair(models.Model):
    """The samples made from one source. An unpaired sample has one to itself, with no key."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="pairs")
    key = models.CharField(max_length=MAX_KEY, null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("dataset", "key", name="pair_key_once")]


class Batch(models.Model):
    """The samples of one synthetic job, accepted or rejected together. See `quality/batch_audits.py`."""

    class State(models.TextChoices):
        OPEN = "open"
        AUDITING = "auditing"
        PASSED = "passed"
        UNAUDITED = "unaudited"  # accepted by an admin
        REJECTED = "rejected"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="batches")
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    threshold = models.FloatField(null=True, help_text="It passes if its error rate is below this.")
    confidence = models.FloatField(null=True)
    outcome = models.JSONField(null=True, help_text="The audit's figures when it was decided.")
    decided_at = models.DateTimeField(null=True, help_text="The moves that its decision made have this time.")
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Batch {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("batch", args=[self.pk])

    @property
    def is_decided(self) -> bool:
        return self.state not in (self.State.OPEN, self.State.AUDITING)


def random_draw_order() -> float:
    return random.SystemRandom().random()


class Sample(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="samples", db_index=False)
    key = models.CharField(max_length=MAX_KEY, help_text="The user's own id.")
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="samples", db_index=False)
    half = models.PositiveSmallIntegerField()
    revision = models.OneToOneField("Revision", models.PROTECT, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    imported_digest = models.CharField(max_length=64, blank=True)
    meta = models.JSONField(default=dict, db_default={}, help_text="See `annotation.samples.meta`.")
    use = models.CharField(max_length=10, choices=Use, blank=True, default="")
    keeps_outcome = models.BooleanField(
        default=False, db_default=False, help_text="Its votes changed while an admin vouched for its pair."
    )
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="samples", db_index=False)
    audit_place = models.PositiveIntegerField(null=True, help_text="Its turn in its batch's audit.")

    stage = models.CharField(max_length=10, choices=Stage)
    round = models.PositiveIntegerField(default=1, help_text="Goes up at every move.")
    entered_at = models.DateTimeField(default=timezone.now)
    reopenable = models.BooleanField(default=False, help_text="An undo may take the last move back.")
    is_set_aside = models.BooleanField(default=False, db_default=False, help_text="Voters do not get it.")
    seats = models.PositiveSmallIntegerField(default=0, help_text="Decisions needed and not leased.")

    group = models.CharField(max_length=1, blank=True)
    position = models.BigIntegerField(null=True, help_text="Its place in the line; null in the pool.")
    draw_order = models.FloatField(default=random_draw_order)
    image_set = models.BigIntegerField(null=True, help_text="See `annotation.queues.image_sets`.")
    revoting = models.BooleanField(default=False, help_text="An earlier revision has votes.")

    # Tallies of the current revision, kept by `stages.recount`.
    votes = models.PositiveSmallIntegerField(default=0)
    true_votes = models.PositiveSmallIntegerField(default=0, db_default=0)
    misses = models.PositiveSmallIntegerField(default=0)
    flags = models.PositiveSmallIntegerField(default=0)
    skips = models.PositiveSmallIntegerField(default=0)
    label = models.BooleanField(
        null=True, help_text="What votes or a rechecker gave a revision with no answer."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint("dataset", "key", name="sample_key_once"),
            models.UniqueConstraint("pair", "half", name="half_once"),
            models.CheckConstraint(condition=Q(half__lt=2), name="pair_of_two"),
            models.UniqueConstraint(
                "pair", "group", name="halves_in_different_groups", condition=~Q(group="")
            ),
        ]
        indexes = [
            models.Index("dataset", "stage", "entered_at", "pair", "half", name="sample_by_stage"),
            models.Index(
                "dataset",
                "group",
                "position",
                name="sample_in_line",
                condition=Q(stage="evaluation", position__isnull=False),
            ),
            models.Index(
                "dataset",
                "group",
                "draw_order",
                name="sample_in_pool",
                condition=Q(stage="evaluation", position__isnull=True),
            ),
            models.Index("dataset", name="sample_revoting", condition=Q(stage="evaluation", revoting=True)),
            models.Index("image_set", name="sample_by_image_set", condition=Q(image_set__isnull=False)),
            models.Index("dataset", "use", name="sample_in_use", condition=~Q(use="")),
            models.Index("batch", "audit_place", name="sample_in_batch", condition=Q(batch__isnull=False)),
        ]

    def get_absolute_url(self) -> str:
        return reverse("sample", args=[self.dataset.slug, self.pk])

    @property
    def answer(self) -> bool | None:
        """Its author's answer, or else its label. In a query, use `ANSWER`."""
        return self.label if self.revision.answer is None else self.revision.answer

    @property
    def is_batched(self) -> bool:
        return self.batch_id is not None and self.round == 1

    @property
    def twin(self) -> "Sample | None":
        others = Sample.objects.filter(pair=self.pair_id).exclude(pk=self.pk)
        return others.select_related("revision", "dataset").first()


class Revision(models.Model):
    """A sample's content at one time. A trigger refuses to change or delete it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    sample = models.ForeignKey(Sample, models.PROTECT, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    note = models.TextField(blank=True)
    provenance = models.JSONField(default=list, help_text="See `annotation.samples.provenance`.")
    created_at = models.DateTimeField(default=timezone.now)

    task = models.CharField(max_length=30)
    prompt = models.TextField()
    images = ArrayField(models.CharField(max_length=64))
    answer = models.BooleanField(null=True, help_text="Null leaves it to votes: see `Sample.label`.")
    explanation = models.TextField(blank=True)
    regions = models.JSONField(default=list)
    verbatim = models.TextField(blank=True)
    credit = models.TextField(blank=True)
    ask = models.TextField(blank=True, db_default="")
    checklist = ArrayField(models.TextField(), default=list, db_default=[])

    class Meta:
        constraints = [
            models.UniqueConstraint("sample", "number", name="revision_number_once"),
        ]
        indexes = [GinIndex(fields=["images"], name="revision_by_image")]

    @property
    def content(self) -> Content:
        return Content(**{name: getattr(self, name) for name in Content.__dataclass_fields__})

    @property
    def asked(self) -> str:
        """`content.asked`, without loading the JSON fields that the path of a vote leaves out."""
        return self.ask or TASKS[self.task].ask

    @property
    def kind(self) -> Task:
        """For a lab's own task this makes a query. A list of samples uses `catalogue.everything`."""
        return TASKS.get(self.task) or OwnTask.objects.get(slug=self.task).task


class UndoneRevision(models.Model):
    """A rechecker took their refinement back. The revision stays in the history."""

    revision = models.OneToOneField(Revision, models.PROTECT, related_name="+")
    back_to = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class Involvement(models.Model):
    """Every part that one person has had in one pair. `queues/eligibility.py` reads it."""

    pair = models.ForeignKey(Pair, models.CASCADE, related_name="involvements", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    shown_at = models.DateTimeField(null=True, help_text="When they were first shown an answer.")
    authored = models.BooleanField(default=False)
    reviewed = models.BooleanField(default=False)
    rechecked = models.BooleanField(default=False)
    holds_until = models.DateTimeField(null=True, help_text="See `annotation.pairs.holds`.")
    # One column, so nobody can ever hold both halves blind.
    blind_half = models.ForeignKey(Sample, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("pair", "user", name="involvement_once")]


class Assignment(models.Model):
    """One revision that was given to one person, and what they decided."""

    class State(models.TextChoices):
        LEASED = "leased"
        DONE = "done"
        SKIPPED = "skipped"
        LAPSED = "lapsed"  # the lease ended; a late answer counts if its seat is still free
        VOID = "void"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    member = models.ForeignKey(Member, models.PROTECT, related_name="assignments", db_index=False)
    sample = models.ForeignKey(Sample, models.PROTECT, related_name="assignments", db_index=False)
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="assignments")
    stage = models.CharField(max_length=10)
    round = models.PositiveIntegerField()
    state = models.CharField(max_length=10, choices=State)
    leased_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    repeat = models.BooleanField(default=False, help_text="They voted on an earlier revision too.")
    preloaded = models.BooleanField(
        default=False, db_default=False, help_text="See `annotation.queues.preloading`."
    )
    simulated = models.BooleanField(default=False, help_text="A script decided, not a person.")

    decided_at = models.DateTimeField(null=True)
    body_digest = models.CharField(max_length=64, blank=True, help_text="Tells a retry from a new answer.")
    seconds = models.FloatField(null=True)
    answer = models.BooleanField(null=True)
    ambiguous = models.BooleanField(default=False)
    decision = models.CharField(max_length=20, blank=True)
    box = ArrayField(
        models.FloatField(), default=list, db_default=[], help_text="Where a false vote saw the error."
    )
    failed_checks = ArrayField(models.CharField(max_length=20), default=list)
    comment = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("sample", "round", "member", name="assignment_once"),
            models.UniqueConstraint(
                "revision",
                "member",
                name="one_vote_each",
                condition=Q(stage="evaluation", state__in=["leased", "done"]),
            ),
            models.CheckConstraint(
                condition=~Q(stage="evaluation", state="done") | Q(answer__isnull=False),
                name="vote_has_answer",
            ),
        ]
        indexes = [
            models.Index(
                "member", "stage", "state", "decided_at", name="assignment_by_member", include=["seconds"]
            ),
            models.Index("expires_at", name="assignment_leased", condition=Q(state="leased")),
        ]

    @property
    def queue(self) -> str:
        return Stage.EVALUATION if self.stage == GOLD else self.stage


def stages_of(queue: str) -> list[str]:
    """The stages of the assignments that a queue hands out."""
    return [queue, GOLD] if queue == Stage.EVALUATION else [queue]


class ImportedVote(models.Model):
    """A vote that was cast in another tool. Its voter has a name, but no account."""

    sample = models.ForeignKey(Sample, models.PROTECT, related_name="imported_votes")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="imported_votes")
    voter = models.CharField(max_length=MAX_KEY)
    answer = models.BooleanField()
    given = models.CharField(max_length=MAX_KEY, blank=True, help_text="As the file had it, such as 4 of 5.")
    seconds = models.FloatField(null=True)
    comment = models.TextField(blank=True)
    box = ArrayField(models.FloatField(), default=list)
    source = models.CharField(max_length=300, help_text="The file that it came from.")
    void = models.BooleanField(default=False)
    imported_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("revision", "voter", name="imported_vote_once")]


class Comment(models.Model):
    """A remark on a sample. One with no `thread` opens a thread, and the others reply to it."""

    sample = models.ForeignKey(Sample, models.PROTECT, related_name="comments")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    thread = models.ForeignKey("self", models.PROTECT, null=True, related_name="replies")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    resolved = models.BooleanField(default=False)


class Move(models.Model):
    """An admin sent a sample to a stage."""

    sample = models.ForeignKey(Sample, models.PROTECT, related_name="moves")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    stage = models.CharField(max_length=10, choices=Stage)
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    comment = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)


class GroupTurn(models.Model):
    """Which group is `owed` the next sample of a task and kind. See `team/groups.py`."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    task = models.CharField(max_length=30)
    kind = models.CharField(max_length=10, help_text='"pair", or an unpaired sample\'s answer.')
    owed = models.CharField(max_length=1, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("dataset", "task", "kind", name="group_turn_once")]


class Line(models.Model):
    """The order in which one group meets its samples. See `annotation.queues.voting_order`."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    group = models.CharField(max_length=1)
    length = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint("dataset", "group", name="line_once")]
