"""What a researcher can reach, and what stays with admins."""

import re

import pytest

from annotation import access, datasets
from annotation.team import members
from inference import registry
from pipelines.generation import starting as generation
from pipelines.generation.pair_maker import Recipe
from studio import setup
from studio.sources import generating
from tests.benchmark.support import knowing
from tests.researchers.support import A_DOLLAR_A_CALL, allowed, run, spent, verify
from tests.support.images_server import ImagesServer
from tests.support.people import client_for
from tests.support.pictures import stored
from tests.support.teams import Team
from viver import accounts, jobs
from viver.errors import NotAllowed
from viver.models import Job


def test_they_see_their_models_without_address_key_or_path(rhea, serve):
    server = serve(knowing)
    allowed(rhea, server, api_key_env="LAB_KEY", options={"user": "lab-7"}, **A_DOLLAR_A_CALL)
    registry.allow(registry.add("local", {"backend": "transformers", "model": "/srv/weights/small"}), rhea)
    registry.add("unlisted", server.settings())
    her = client_for(rhea)
    assert [model["name"] for model in her.get("/api/v1/models").json()["models"]] == ["local", "m"]
    for address in "/api/v1/models", "/api/v1/models/m", "/models", "/playground":
        reply = her.get(address)
        assert reply.status_code == 200
        assert not re.search(f"{server.url}|LAB_KEY|lab-7|/srv/|unlisted", reply.text)
    assert her.get("/api/v1/models/unlisted").status_code == 404


def test_they_have_no_say_over_models_people_or_the_system(rhea, dataset, serve):
    allowed(rhea, serve(knowing))
    her = client_for(rhea)
    replies = [
        her.patch("/api/v1/models/m", {"input_price": 0.0}),
        her.delete("/api/v1/models/m"),
        her.patch("/api/v1/users/rhea", {"spending_cap": None}),
    ]
    for route in "models", "models/m/allow", "models/m/disallow", "users", "refine", "datasets/hers/batches":
        replies.append(her.post(f"/api/v1/{route}", {}))
    for page in "/models", "/models/m/researchers", "/models/m/remove", "/people/rhea":
        replies.append(her.post(page, {}, format="multipart"))
    for page in "/models/m", "/people", "/system", "/training", "/refine", "/suites", "/api/v1/audit-log":
        replies.append(her.get(page))
    assert {reply.status_code for reply in replies} == {403}


def test_their_navigation_leads_only_where_they_may_go(rhea):
    accounts.set_spending_cap(rhea, 5)
    her = client_for(rhea)
    page = her.get("/account").text
    assert "You have spent $0.00 of your cap of $5.00." in page
    links = re.findall(r'href="([^"]+)" aria-current', page)
    assert {"/generators", "/releases", "/models", "/playground", "/jobs"} <= set(links)
    assert {"/people", "/system", "/training", "/refine"}.isdisjoint(links)


def test_the_playground_has_only_their_models_and_questions(rhea, admin, serve):
    server = serve(knowing)
    model = allowed(rhea, server, **A_DOLLAR_A_CALL)
    registry.add("unlisted", server.settings())
    her = client_for(rhea)
    others = verify(model, admin)
    image = stored()
    for address in others.link, f"{others.link}/verdict", f"/playground/images/{image}":
        assert her.get(address).status_code == 404
    asked = {"prompt": "A cup.", "images": [image]}
    assert her.post("/api/v1/verify", {"model": "unlisted", **asked}).status_code == 404
    link = her.post("/playground", {"model": "m", **asked}, format="multipart")["Location"]
    own = run(Job.objects.get(link=link))
    assert her.get(link).status_code == her.get(f"/playground/images/{image}").status_code == 200
    assert [job["id"] for job in her.get("/api/v1/jobs").json()["jobs"]] == [own.pk]
    assert her.get("/api/v1/me").json()["spent"] == 1

    accounts.set_spending_cap(rhea, 1)
    refused = her.post("/playground", {"model": "m", **asked}, format="multipart").text
    assert "spending cap of $1.00" in refused and "A cup." in refused


def test_they_generate_and_clean_in_their_own_datasets_only(rhea, dataset, serve):
    server = serve(knowing)
    allowed(rhea, server)
    registry.add("unlisted", server.settings())
    members.join(Team().dataset, [rhea], ["author"])
    her = client_for(rhea)

    def generate(slug):
        return her.post("/api/v1/generators/shapes/jobs", {"pairs": 1, "dataset": slug}).status_code

    def clean(slug, model="m"):
        return her.post(f"/api/v1/datasets/{slug}/clean", {"model": model}).status_code

    assert (generate("hers"), generate("fresh"), generate("bench")) == (202, 202, 403)
    assert datasets.find("fresh").owner == rhea
    assert 'value="bench"' not in her.get("/generators/shapes").text
    assert (clean("hers"), clean("hers", "unlisted"), clean("bench")) == (202, 404, 403)
    assert "unlisted" not in her.get("/datasets/hers/cleaning").text
    assert her.get("/datasets/bench/cleaning").status_code == 403


def test_a_generator_takes_no_path_on_the_server_from_them(rhea, tmp_path):
    with pytest.raises(NotAllowed, match="Upload the data"):
        generation.start(Recipe("latex", data=str(tmp_path)), 1, "hers", by=rhea)


def probe(person, slug):
    """Start a draft and ask for its probe, which makes two calls."""
    client = client_for(person)
    draft = client.post(f"/api/v1/datasets/{slug}/drafts", {"blank": True}).json()
    address = f"/api/v1/drafts/{draft['id']}"
    client.post(f"{address}/images", {"image": stored()})
    half = {"prompt": "A cup.", "images": [stored()]}
    client.put(address, {"version": draft["version"], "document": {"true": half, "false": half}})
    return client.post(f"{address}/probe", {})


def test_their_authors_get_only_their_models_and_spend_from_their_cap(rhea, dataset, serve):
    server = serve(knowing)
    model = allowed(rhea, server, **A_DOLLAR_A_CALL)
    registry.add("unlisted", server.settings())
    accounts.set_spending_cap(rhea, 2)
    ann = accounts.add_user("ann")
    members.join(dataset, [ann], ["author"])
    her = client_for(rhea)
    studio = "/api/v1/datasets/hers/studio"
    assert her.patch(studio, {"models": ["unlisted"]}).status_code == 404
    assert [each["name"] for each in her.patch(studio, {"models": ["m"]}).json()["models"]] == ["m"]

    assert probe(ann, "hers").status_code == 202
    assert run(Job.objects.first()).state == "succeeded" and spent(rhea) == 2
    assert "rhea has spent $2.00" in probe(ann, "hers").json()["detail"]

    accounts.set_spending_cap(rhea, None)
    probe(ann, "hers")
    stopped = jobs.cancel(Job.objects.first())
    registry.disallow(model, rhea)
    assert setup.allowed_models(dataset) == []
    with pytest.raises(NotAllowed, match="no longer allowed in this studio"):
        jobs.resume(stopped)


def test_generated_sources_count_against_the_cap(rhea, dataset, serve):
    server = serve(kind=ImagesServer)
    allowed(rhea, server, input_price=100.0, output_price=100.0)
    accounts.set_spending_cap(rhea, 0.001)
    ann = accounts.add_user("ann")
    members.join(dataset, [ann], ["author"])
    setup.configure(dataset, setup.Setup(models=["m"]), by=rhea)
    job = run(generating.start(access.enter(ann, "hers"), ["A cup.", "A jug."], background=False))
    assert (job.state, job.done) == ("paused", 1) and spent(rhea) == job.spent > 0


def test_what_they_allowed_ends_with_their_role_until_an_admin_allows_it(rhea, dataset, admin, serve):
    model = allowed(rhea, serve(knowing))
    setup.configure(dataset, setup.Setup(models=["m"]), by=rhea)
    accounts.update_user(rhea, researcher=False)
    assert setup.allowed_models(dataset) == [] and not registry.usable(rhea)
    setup.configure(dataset, setup.Setup(models=["m"]), by=admin)
    assert setup.allowed_models(dataset) == [model]


def test_as_an_author_elsewhere_they_use_that_studios_models_within_their_cap(rhea, serve):
    registry.add("m", serve(knowing).settings(**A_DOLLAR_A_CALL))
    elsewhere = Team().dataset
    members.join(elsewhere, [rhea], ["author"])
    setup.configure(elsewhere, setup.Setup(models=["m"]))
    assert probe(rhea, "bench").status_code == 202
    assert run(Job.objects.first()).state == "succeeded" and spent(rhea) == 2
