from django import forms

from lensgrading.campaigns.models import Campaign
from simulation.survey import SURVEY_NAMES, built_in_survey


class CampaignForm(forms.ModelForm):  # type: ignore[type-arg]
    survey_name = forms.ChoiceField(
        label="Survey", choices=lambda: [(name, built_in_survey(name).title) for name in SURVEY_NAMES]
    )

    class Meta:
        model = Campaign
        fields = ("name", "survey_name")


class CandidateChoiceForm(forms.ModelForm):  # type: ignore[type-arg]
    finder_threshold = forms.FloatField(
        min_value=0, max_value=1, help_text="Sources that score this or more."
    )
    top_n = forms.IntegerField(
        label="Or the top N", min_value=1, required=False, help_text="If given, it replaces the threshold."
    )

    class Meta:
        model = Campaign
        fields = ("finder_threshold", "top_n")
