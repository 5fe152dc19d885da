"""Reading the stance of a quote toward its claim, with onnxruntime alone."""

from stream_stance.classifier.calibration import Judgment
from stream_stance.classifier.classifier import BUNDLED, Classifier
from stream_stance.classifier.manifest import HeldOut

__all__ = ["BUNDLED", "Classifier", "HeldOut", "Judgment"]
