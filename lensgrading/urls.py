from allauth.account import views as allauth
from django.urls import path

from lensgrading.accounts import views as accounts
from lensgrading.campaigns import member_views
from lensgrading.campaigns import views as campaigns
from lensgrading.finders import views as finders
from lensgrading.grading import api as grading_api
from lensgrading.grading import views as grading
from lensgrading.imports import views as imports
from lensgrading.jobs import views as jobs
from lensgrading.results import api as results_api
from lensgrading.results import views as results

urlpatterns = [
    # allauth's other pages send mail, which an installation need not be able to do.
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/signup/", allauth.signup, name="account_signup"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/change/", allauth.password_change, name="account_change_password"),
    path("accounts/password/set/", allauth.password_set, name="account_set_password"),
    path("accounts/link/<int:user_id>/<str:token>/", accounts.sign_in_by_link, name="login_link"),
    path("", campaigns.index, name="campaigns"),
    path("join/<slug:token>/", member_views.join, name="join"),
    path("campaigns/new/", campaigns.create, name="new_campaign"),
    path("campaigns/<int:pk>/", campaigns.overview, name="campaign"),
    path("campaigns/<int:pk>/candidates/", campaigns.choose, name="choose_candidates"),
    path("campaigns/<int:pk>/candidates/cost/", campaigns.cost, name="candidate_cost"),
    path("campaigns/<int:pk>/members/", member_views.members, name="members"),
    path("campaigns/<int:pk>/members/<int:member_id>/", member_views.change_role, name="change_role"),
    path("campaigns/<int:pk>/invitation/", member_views.renew_invitation, name="renew_invitation"),
    path("campaigns/<int:pk>/import/", imports.choose_files, name="import"),
    path("campaigns/<int:pk>/import/start/", imports.start, name="start_import"),
    path("campaigns/<int:pk>/jobs/", jobs.recent, name="jobs"),
    path("campaigns/<int:pk>/jobs/<int:job_id>/retry/", jobs.retry, name="retry_job"),
    path("campaigns/<int:pk>/finder/", finders.finders, name="finders"),
    path("campaigns/<int:pk>/grade/", grading.grade, name="grade"),
    path("campaigns/<int:pk>/rule/", grading.rule, name="rule"),
    path("campaigns/<int:pk>/stamps/<uuid:token>/<str:view>.png", grading.picture, name="picture"),
    path("campaigns/<int:pk>/results/", results.ranked, name="results"),
    path("campaigns/<int:pk>/results.<slug:suffix>", results.download, name="download"),
    path("api/v1/campaigns/<int:pk>/queue/", grading_api.queue, name="api_queue"),
    path("api/v1/campaigns/<int:pk>/votes/", grading_api.vote, name="api_vote"),
    path("api/v1/campaigns/<int:pk>/candidates/", results_api.candidates, name="api_candidates"),
]
