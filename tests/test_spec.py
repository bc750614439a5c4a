import pytest
from pydantic import ValidationError

from filone.jobs import SPEC_MODELS
from filone_service.models.schemas import PredictionRequest

BAD = [None] * 1000
NAMED = {str(number): [[]] for number in range(1000)}


@pytest.mark.parametrize(
    ("model", "given"),
    [
        (SPEC_MODELS["kmeans"], {"params": {"init": BAD}}),
        (SPEC_MODELS["kmeans"], {"params": {"init": [BAD, NAMED]}}),
        (SPEC_MODELS["kmeans"], {"input": {"columns": BAD}}),
        (SPEC_MODELS["multilevel"], {"params": {"min_support": NAMED}}),
        (
            SPEC_MODELS["compare"],
            {"params": {"candidates": [{"algorithm": "gp_classifier", "params": {"ranges": BAD}}]}},
        ),
        (PredictionRequest, {"baskets": [[{}] * 1000]}),
    ],
)
def test_a_long_list_is_refused_at_its_first_bad_item(model, given):
    with pytest.raises(ValidationError) as refusal:
        model.model_validate(given)
    assert refusal.value.error_count() < 10
