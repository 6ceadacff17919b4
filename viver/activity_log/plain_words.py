"""What the activity log's actions mean in plain words, for showing and for searching.

The words are not stored, so they also find the entries that earlier versions wrote.
"""

import re
from typing import NamedTuple

_ENDING = re.compile(r"(ing|ion|ed|es|e|s)$")
_SHORTEST_STEM = 3


class Act(NamedTuple):
    action: str
    shown: str
    other_words: str = ""  # that people may search for
    detail: str = ""  # if set, the act is only those entries whose detail holds this


ACTS = [
    Act("user.add", "added a person", "create account"),
    Act("user.set", "deactivated a person", "disable inactive account", "active: True → False"),
    Act("user.set", "activated a person", "reactivate enable account", "active: False → True"),
    Act("user.set", "made an admin", "make promote", "admin: False → True"),
    Act("user.set", "removed an admin", "demote", "admin: True → False"),
    Act("user.set", "made a researcher", "make", "researcher: False → True"),
    Act("user.set", "removed a researcher", "", "researcher: True → False"),
    Act("user.set", "changed a spending cap", "", "spending_cap:"),
    Act("user.rename", "renamed a person"),
    Act("user.password", "set a password", "change reset"),
    Act("user.password-link", "made a password link", "make reset"),
    Act("user.sign-out", "signed a person out everywhere", "end revoke sessions logout"),
    Act("user.throttle", "tried too many wrong passwords", "lock"),
    Act("user.link", "linked single sign-on", "sso oidc"),
    Act("user.unlink", "unlinked single sign-on", "sso oidc"),
    Act("token.add", "made a token", "make create"),
    Act("token.revoke", "revoked a token", "delete remove"),
    Act("ranking.draw", "drew images for a ranking", "rank draw labels"),
    Act("ranking.delete", "deleted a ranking", "rank remove"),
    Act("dataset.create", "created a dataset"),
    Act("dataset.set", "changed a dataset's settings"),
    Act("dataset.import", "imported samples", "upload add"),
    Act("dataset.export", "exported from a dataset", "download"),
    Act("dataset.delete", "deleted a dataset", "remove"),
    Act("dataset.archive", "archived a dataset"),
    Act("dataset.unarchive", "brought back a dataset", "unarchive restore"),
    Act("release.delete", "deleted a release", "remove"),
    Act("release.archive", "archived a release"),
    Act("release.unarchive", "brought back a release", "unarchive restore"),
    Act("job.delete", "deleted a job", "remove"),
    Act("job.archive", "archived a job"),
    Act("job.unarchive", "brought back a job", "unarchive restore"),
    Act("image.delete", "deleted an image", "remove"),
    Act("user.erase", "erased a person", "delete remove"),
    Act("store.clean", "freed space", "gc"),
    Act("member.set", "changed a member's roles", "team join leave remove"),
    Act("member.replace", "replaced a member", "team successor"),
    Act("member.void-votes", "voided votes"),
    Act("invitation.create", "made an invitation", "make invite link"),
    Act("invitation.accept", "accepted an invitation", "join invite"),
    Act("invitation.withdraw", "withdrew an invitation", "withdrawn revoke invite"),
    Act("sample.send", "removed samples", "delete", " to removed"),
    Act("sample.send", "sent samples to a stage", "move back"),
    Act("sample.use", "chose gold items or examples", "choose"),
    Act("sample.meta", "changed a sample's meta", "edit"),
    Act("votes.import", "imported votes", "upload"),
    Act("source.remove", "removed a source", "delete"),
    Act("source.release", "ended a claim on a source"),
    Act("studio.set", "changed a studio's settings"),
    Act("task.add", "added a task", "create"),
    Act("task.set", "changed a task", "edit"),
    Act("task.remove", "removed a task", "delete"),
    Act("batch.audit", "started a batch's audit"),
    Act("batch.accept", "accepted a batch"),
    Act("batch.reject", "rejected a batch"),
    Act("batch.reopen", "reopened a batch's audit", "undo"),
    Act("release.create", "created a release", "freeze froze"),
    Act("release.publish", "published a release", "public"),
    Act("release.hide", "hid a release", "hidden unpublish"),
    Act("release.export", "exported a release", "download"),
    Act("run.upload", "uploaded replies"),
    Act("run.rescore", "scored a run again", "rescore"),
    Act("run.publish", "published a run"),
    Act("run.hide", "hid a run", "hidden unpublish"),
    Act("run.export", "exported a run", "download"),
    Act("run.delete", "deleted a run", "remove"),
    Act("model.add", "added a model", "register"),
    Act("model.set", "changed a model", "edit"),
    Act("model.remove", "removed a model", "delete"),
    Act("model.allow", "allowed a model to a researcher"),
    Act("model.disallow", "disallowed a model to a researcher"),
    Act("job.start", "started a training", "", "Train "),
    Act("job.start", "started a job"),
    Act("job.cancel", "cancelled a job", "canceled stop stopped"),
    Act("job.resume", "resumed a job", "continue"),
    Act("training.export", "downloaded a training's files for verl", "export"),
    Act("backup.write", "wrote a backup"),
    Act("backup.restore", "restored a backup"),
]


def of(action: str, detail: str) -> str:
    """What an entry says was done. One entry may hold several changes. An unlisted action stays as it is."""
    fitting = [act for act in ACTS if act.action == action and act.detail in detail]
    specific = [act for act in fitting if act.detail]
    return ", ".join(act.shown for act in specific or fitting) or action


def acts_called(word: str) -> list[Act]:
    """The acts that a word names, whatever its ending: "deactivation" finds "deactivated"."""
    wanted = _stem(word)
    return [act for act in ACTS if wanted in _stems(act)]


def _stems(act: Act) -> set[str]:
    words = f"{act.shown} {act.other_words}".replace("'s", "").split()
    return {_stem(word) for word in words}


def _stem(word: str) -> str:
    stem = word.lower()
    # Twice, so that "invitations" and "invitation" lose the same letters.
    for _ in range(2):
        shorter = _ENDING.sub("", stem)
        if len(shorter) >= _SHORTEST_STEM:
            stem = shorter
    return stem
