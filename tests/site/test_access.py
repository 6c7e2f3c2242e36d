import re

import pytest
from django.test import Client

from lensgrading.accounts.models import User
from lensgrading.campaigns.models import Campaign, Role
from tests.site.conftest import candidate, command, signed_in, vote

PASSWORD = {"password1": "a long enough phrase", "password2": "a long enough phrase"}


def test_a_candidate_cannot_be_reached_through_another_campaign(campaign):
    north = Campaign.objects.create(name="north", survey_name="kids")
    carol, token = signed_in("carol", north), candidate(campaign, "a").token
    assert carol.get(f"/campaigns/{north.pk}/stamps/{token}/r.png").status_code == 404
    assert (
        carol.post(f"/api/v1/campaigns/{north.pk}/votes/", {"candidate": token, "grade": "no"}).status_code
        == 404
    )
    assert "south" not in carol.get("/").text


def test_only_the_sites_admin_creates_campaigns(campaign, alice):
    root, fields = signed_in("root", is_superuser=True), {"name": "North", "survey_name": "euclid"}
    assert alice.post("/campaigns/new/", fields).status_code == 403
    assert root.post("/campaigns/new/", fields).status_code == 302
    assert "has this name already" in root.post("/campaigns/new/", fields | {"name": "north"}).text


def test_the_admins_link_works_once_and_there_is_no_password():
    path = re.search(r"/accounts/\S+", command("login_link"))[0]
    assert not User.objects.get().has_usable_password()
    assert "New campaign" in Client().get(path, follow=True).text
    assert "That link is used" in Client().get(path, follow=True).text


def test_signing_up_needs_an_invitation(campaign, client):
    client.post("/accounts/signup/", {"username": "erin"} | PASSWORD)
    assert not User.objects.exists()
    link = f"/join/{campaign.invitation}/"
    client.get(link)
    assert client.post("/accounts/signup/", {"username": "erin", "next": link} | PASSWORD).url == link
    client.post(link)
    assert campaign.members.get(user__username="erin").role == Role.GRADER
    assert Client().post("/accounts/login/", {"login": "Erin", "password": PASSWORD["password1"]}).url == "/"


@pytest.mark.parametrize("page", ["login", "logout", "signup", "inactive", "password/change", "password/set"])
@pytest.mark.parametrize("password", [None, "a long enough phrase"])
def test_account_pages_render(page, password):
    for client in (Client(), signed_in("erin", password=password)):
        assert client.get(f"/accounts/{page}/", follow=True).status_code == 200


def test_a_removed_member_keeps_their_votes_and_cannot_rejoin(campaign, alice, bob):
    vote(bob, campaign, "a", "sure")
    alice.post(f"/campaigns/{campaign.pk}/members/{bob.member.pk}/", {"role": "removed"})
    assert "removed you" in bob.post(f"/join/{campaign.invitation}/", follow=True).text
    assert candidate(campaign, "a").score == 10
    assert (
        alice.post(f"/campaigns/{campaign.pk}/members/{alice.member.pk}/", {"role": "grader"}).status_code
        == 404
    )


def test_a_replaced_invitation_stops_working(campaign, alice):
    alice.post(f"/campaigns/{campaign.pk}/invitation/")
    assert signed_in("erin").post(f"/join/{campaign.invitation}/").status_code == 404


def test_an_imported_graders_seat_is_taken_only_by_its_personal_link(campaign):
    seat, erin = campaign.members.create(name="Erin"), signed_in("erin")
    erin.post(f"/join/{campaign.invitation}/")
    assert campaign.members.get(user=erin.user).name == "erin (2)"
    erin.post(f"/join/{seat.invitation}/")
    assert campaign.members.get().user == erin.user
    assert signed_in("frank").post(f"/join/{seat.invitation}/").status_code == 404
