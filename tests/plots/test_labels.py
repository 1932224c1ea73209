import pytest

from foldpath.plots.labels import formula, number_label
from foldpath.plots.validation import value_labels
from foldpath.words import listing


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (23.456, "23.5"),
        (999.7, "1,000"),
        (12345.6, "12,346"),
        (2.5e-8, "2.5×10⁻⁸"),
        (-1e30, "-10³⁰"),
        (9.999e-5, "10⁻⁴"),
        (-0.0, "0"),
        (1000000, "1,000,000"),
        (None, "None"),
    ],
)
def test_numbers_are_written_for_people(value, text):
    assert number_label(value) == text


def test_a_grid_of_powers_of_two_is_labelled_so():
    assert value_labels([2**7, 2**7.5, 2.0**-40]) == ["2⁷", "2⁷·⁵", "2⁻⁴⁰"]
    assert value_labels([1, 2, 4]) == ["1", "2", "4"]


def test_listing():
    assert [listing("abc"[:count]) for count in (1, 2, 3)] == ["a", "a and b", "a, b and c"]


def test_a_power_of_ten_stands_apart_from_its_term():
    assert formula([-1, 1e-5, -2e7, 0], ["x₁", "x₂", "", "x₃"]) == "−x₁ + 10⁻⁵ x₂ − 2×10⁷"
