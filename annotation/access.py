"""What one person may see and do in one dataset. Every page and route asks here."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation import datasets
from annotation.models import (
    FINISHED,
    Assignment,
    Dataset,
    Involvement,
    Member,
    Revision,
    Role,
    Sample,
    Stage,
)
from annotation.queues import eligibility
from annotation.team import seen_answers
from viver import accounts, text
from viver.accounts import naming
from viver.errors import NotAllowed, NotFound
from viver.models import User

OVERSEEING_ROLES = {Role.REVIEWER, Role.RECHECKER, Role.AUDITOR}


@dataclass(frozen=True)
class Access:
    dataset: Dataset
    user: User | None  # None is the command line, whose user holds the database anyway
    member: Member | None = None

    @property
    def roles(self) -> list[str]:
        return self.member.roles if self.member else []

    @property
    def is_admin(self) -> bool:
        """Whether they run this dataset: as an admin, or as the researcher who owns it."""
        return self.user is None or self.user.manages(self.dataset.owner_id)

    @property
    def is_blind(self) -> bool:
        return self.member is not None and self.member.is_blind

    @property
    def may_author(self) -> bool:
        return self.is_admin or Role.AUTHOR in self.roles

    @property
    def oversees(self) -> bool:
        """Whether the person may see other people's samples."""
        return self.is_admin or not OVERSEEING_ROLES.isdisjoint(self.roles)

    @property
    def may_browse(self) -> bool:
        return self.oversees or self.may_author

    def require(self, allowed: bool, who: str) -> "Access":
        if not allowed:
            raise NotAllowed(f"This is for {who}. Ask an admin if you need it.")
        return self

    def require_admin(self) -> "Access":
        return self.require(self.is_admin, "admins")

    def require_author(self) -> "Access":
        return self.require(self.may_author, "this dataset's authors")

    def require_member(self) -> Member:
        if self.member is None:
            raise NotAllowed("You have no role in this dataset. Give yourself one under Team.")
        return self.member

    def people_to_choose(self) -> QuerySet[User]:
        """Whom they may give roles by name. A researcher reaches anyone else with an invitation."""
        if self.user is None or self.user.is_admin:
            return User.objects.all()
        return User.objects.filter(Q(pk=self.user.pk) | Q(pk__in=self.dataset.members.values("user")))

    def person(self, name: str) -> User:
        if self.user is None or self.user.is_admin:
            return accounts.find_user(name)
        name = text.checked(name, "The name", limit=150)
        if found := naming.owner(name, self.people_to_choose()):
            return found
        raise NotFound(f'"{name}" is not a member of {self.dataset.slug}. Invite them with a link.')

    def own(self) -> Q:
        """The person's samples, and the drafts that no current author looks after."""
        authors = eligibility.active(self.dataset, Role.AUTHOR).values("user")
        return Q(author=self.user) | (Q(stage=Stage.DRAFT) & ~Q(author__in=authors))

    def samples(self) -> QuerySet[Sample]:
        """The samples that they may see, count or search. Call `show` for those that they do see.

        Someone who also evaluates gets only finished pairs and pairs whose answer they know. Even
        those tell how their last vote went, so asking makes their votes so far final.
        """
        self.require(self.may_browse, "people who do more than evaluate, to keep the evaluation blind")
        found = self.dataset.samples.all()
        if not self.oversees:
            found = found.filter(self.own())
        if self.member and self.is_blind:
            self.make_votes_final()
            known = Exists(eligibility.involved([self.member.user_id], Q(shown_at__isnull=False)))
            unfinished = Exists(Sample.objects.filter(pair=OuterRef("pair")).exclude(stage__in=FINISHED))
            found = found.filter(known | ~unfinished)
            if self.dataset.consensus:
                found = found.exclude(Exists(self._still_to_vote_on_same_images()))
        return found

    def _still_to_vote_on_same_images(self) -> QuerySet[Sample]:
        """A finished sample's meta and answers would sway a vote on another question about its images."""
        member = self.require_member()
        voted = member.assignments.filter(revision=OuterRef("revision"), state=Assignment.State.DONE)
        barred = eligibility.involved([member.user_id], Q(shown_at__isnull=False))
        waiting = self.dataset.samples.filter(~Exists(voted), ~Exists(barred), stage=Stage.EVALUATION)
        return waiting.filter(image_set=OuterRef("image_set"), is_set_aside=False)

    def make_votes_final(self) -> None:
        """Call this before showing a count from which a voter could tell what to undo."""
        if self.member and self.is_blind:
            Member.objects.filter(pk=self.member.pk).update(votes_final_at=timezone.now())

    def show(self, *shown: Sample) -> None:
        """Record that the person is about to see these samples' answers."""
        seen_answers.show(self.user, [sample.pair_id for sample in shown])

    def sample(self, name: str | UUID) -> Sample:
        """One sample, by Viver's id or the user's own, recorded as shown."""
        which = Q(pk=name) if isinstance(name, UUID) else Q(key=name)
        sample = self.samples().filter(which).select_related("revision", "pair", "author").first()
        if sample is None:
            raise NotFound("There is no such sample, or it is hidden from you.")
        self.show(sample)
        return sample

    def may_edit(self, sample: Sample) -> bool:
        editable = self.dataset.samples.filter(self.own(), stage__in=[Stage.DRAFT, Stage.REVIEW])
        return self.is_admin or (self.may_author and editable.filter(pk=sample.pk).exists())

    def may_harden(self, sample: Sample) -> bool:
        """A pair's reviewer may change either half, for as long as one of them has not been approved."""
        if self.member is None or Role.REVIEWER not in self.roles or sample.stage in FINISHED:
            return False
        halves = Sample.objects.filter(pair=sample.pair_id)
        given = self.member.assignments.filter(stage=Stage.REVIEW, sample__in=halves)
        return given.exists() and halves.filter(stage__in=[Stage.DRAFT, Stage.REVIEW]).exists()

    def is_first_look_at_waiting(self, shown: Iterable[Sample]) -> bool:
        """Whether someone who runs a consensus dataset is about to give up voting, perhaps unawares."""
        if self.user is None or not self.dataset.consensus or not self.is_admin or self.is_blind:
            return False
        waiting = [sample for sample in shown if sample.stage == Stage.EVALUATION]
        if not any(sample.votes or sample.meta for sample in waiting):
            return False
        known = Exists(eligibility.involved([self.user.pk], Q(shown_at__isnull=False)))
        return not self.dataset.samples.filter(known, stage=Stage.EVALUATION).exists()

    def sample_to_edit(self, name: str | UUID) -> Sample:
        sample = self.sample(name)
        self.require(self.may_edit(sample), "admins, and for the author until the sample is approved")
        return sample


def enter(user: User | None, slug: str) -> Access:
    """The person's access to a dataset. To an outsider, it looks like one that does not exist."""
    if user is not None:
        members = Member.objects.filter(user=user, dataset__slug=slug).exclude(roles=[])
        if member := members.select_related("dataset", "user").first():
            return Access(member.dataset, user, member)
    if user is None or user.is_admin:
        return Access(datasets.find(slug), user)
    if user.is_researcher and (owned := Dataset.objects.filter(slug=slug, owner=user).first()):
        return Access(owned, user)
    raise NotFound("There is no such dataset, or you are not a member of it.")


def shown_revision(user: User, revision_id: UUID) -> Revision:
    """A revision whose images the person may load: its pair was shown to them, and they still belong.

    Looking at a sample with no answer may leave no record, so its images are for all who may browse.
    """
    shown = Involvement.objects.filter(pair=OuterRef("sample__pair"), user=user, shown_at__isnull=False)
    found = Revision.objects.filter(pk=revision_id, sample__dataset__in=_open_to(user))
    if revision := found.filter(Exists(shown)).first():
        return revision
    unanswered = found.filter(answer=None).select_related("sample__dataset").first()
    if unanswered and enter(user, unanswered.sample.dataset.slug).may_browse:
        return unanswered
    raise NotFound("There is no such image.")


def datasets_of(user: User) -> list[Access]:
    memberships = user.memberships.exclude(roles=[]).select_related("dataset")
    by_dataset = {member.dataset_id: member for member in memberships}
    return [Access(dataset, user, by_dataset.get(dataset.pk)) for dataset in _open_to(user)]


def run_by(user: User | None) -> QuerySet[Dataset]:
    """The datasets over which the person has an admin's rights."""
    if user is None or user.is_admin:
        return Dataset.objects.all()
    if user.is_researcher:
        return Dataset.objects.filter(owner=user)
    return Dataset.objects.none()


def _open_to(user: User) -> QuerySet[Dataset]:
    if user.is_admin:
        return Dataset.objects.all()
    joined = user.memberships.exclude(roles=[]).values("dataset")
    return Dataset.objects.filter(pk__in=joined) | run_by(user)


def owner_for(creator: User | None) -> User | None:
    """Who owns a dataset that this person creates. An admin's has no owner."""
    return None if creator is None or creator.is_admin else creator
