"""What our learners share: one store of parameters, and a fit that can be cancelled."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from Orange.classification import Learner
from Orange.data import Domain, Table
from Orange.util import dummy_callback

from .notices import DataWarning
from .preparing.identifiers import decode_identifiers
from .preparing.sampling import validate_sampling_roles_kept
from .preparing.suspects import suspicions
from .preparing.training import target_problem

FITTING = "Fitting"
PREPARING = "Preparing (about 15 s, the first time only)"


class Cancelled(Exception):
    """What a progress callback raises to stop the work."""


class BaseLearner(Learner):
    supports_weights = True
    params: dict[str, Any]
    _PARAMETERS: tuple[str, ...] = ()  # the keys of `params`, but for the preprocessors

    def __getattr__(self, name: str) -> Any:
        # `params` is the one store; Orange's repr reads the parameters as attributes.
        if name in self._PARAMETERS:
            return self.params[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._PARAMETERS:
            self.params[name] = value
        else:
            super().__setattr__(name, value)

    def incompatibility_reason(self, domain: Domain) -> str | None:
        return target_problem(domain)

    def __call__(self, data: Table, progress_callback: Callable[..., object] | None = None) -> Any:
        """Fit. `progress_callback(share, status)` may cancel by raising."""
        # Orange's own __call__ keeps the callback from the fit.
        report = progress_callback or dummy_callback
        model = self._fit(self._preprocessed(data, report), report)
        model.record_identifiers(data)
        model.name, model.original_domain, model.original_data = self.name, data.domain, data
        report(1, FITTING)
        return model

    def fit_storage(self, data: Table) -> Any:
        model = self._fit(decode_identifiers(data), dummy_callback)
        model.record_identifiers(data)
        return model

    def _store(self, arguments: Mapping[str, Any]) -> None:
        self.params = {name: arguments[name] for name in self._PARAMETERS}
        self.params["preprocessors"] = self.preprocessors or None

    def _own_params(self) -> dict[str, Any]:
        return {name: self.params[name] for name in self._PARAMETERS}

    def _preprocessed(self, data: Table, report: Callable[..., object]) -> Table:
        if problem := target_problem(data.domain):
            raise ValueError(problem)
        for doubt in suspicions(data):
            warnings.warn(doubt, DataWarning, stacklevel=3)
        report(0, FITTING)
        prepared = self.preprocess(data, lambda _: report(0, FITTING)) if len(data) else data
        prepared = decode_identifiers(prepared)
        validate_sampling_roles_kept(data.domain, prepared.domain)
        return prepared

    def _fit(self, data: Table, report: Callable[..., object]) -> Any:
        raise NotImplementedError
