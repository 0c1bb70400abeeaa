"""AlexNet sees the crop as it is."""

from lesionscope.methods import Description, MethodParameters, Subject

MEASUREMENTS = ()


class Parameters(MethodParameters, frozen=True):
    pass


def describe(subject: Subject, parameters: Parameters) -> Description:
    return Description(picture=subject.crop)
