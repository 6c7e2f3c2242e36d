from typing import Any

from django import forms

from lensgrading.campaigns.models import Campaign
from lensgrading.grading.rule import Rule


class RuleForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Campaign
        fields = ("panel_size", "sure_points", "maybe_points", "no_points", "accept_threshold")
        help_texts = {  # noqa: RUF012
            "panel_size": "Graders per candidate. Choose 1 to work alone.",
            "accept_threshold": "The sum that accepts. Left empty, it is 17 × panel ÷ 7, rounded up.",
        }

    def clean(self) -> dict[str, Any] | None:
        if not self.errors:
            panel_size, sure, maybe, no, threshold = (self.cleaned_data[name] for name in self.Meta.fields)
            rule = Rule(sure, maybe, no, panel_size, threshold)
            if not sure >= maybe >= no:
                raise forms.ValidationError(
                    "Sure must give at least as many points as Maybe, and Maybe as No."
                )
            if not panel_size * no < rule.threshold <= panel_size * sure:
                raise forms.ValidationError(
                    f"Sums run from {panel_size * no} to {panel_size * sure}, "
                    f"so with a threshold of {rule.threshold} the votes would decide nothing."
                )
        return super().clean()
