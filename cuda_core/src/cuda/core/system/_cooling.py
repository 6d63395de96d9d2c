"""Fans, coolers and temperatures, in degrees Celsius."""

from __future__ import annotations

import warnings

from cuda.bindings import nvml
from cuda.core.system._nvml import Codes, Items, Local, Reading, Wrapper, number, rows
from cuda.core.system.typing import (
    CoolerControl,
    CoolerTarget,
    DeviceArch,
    FanControlPolicy,
    TemperatureThresholds,
    ThermalController,
    ThermalTarget,
)

_POLICIES = Codes(FanControlPolicy, (0, 1))
_SIGNALS = Codes(CoolerControl, (1, 2))
_COOLED = Codes(CoolerTarget, (1, 2, 4, 8))
_THRESHOLDS = Codes(TemperatureThresholds, range(8))
_CONTROLLERS = Codes(ThermalController, (*range(1, 18), -1))
_MEASURED = Codes(ThermalTarget, (0, 1, 2, 4, 8, 9, 10, 11, 15))
_GPU_SENSOR = 0


class FanInfo(Wrapper, Local):
    """One fan. Speeds are those that it is driven at, in percent unless named otherwise."""

    speed_rpm = Reading(lambda fan: nvml.device_get_fan_speed_rpm(*fan), "Its speed in turns a minute.")
    target_speed = Reading(lambda fan: nvml.device_get_target_fan_speed(*fan), "The speed that the driver aims at.")
    min_max_speed = Reading(lambda fan: nvml.device_get_min_max_fan_speed(fan[0]), "The range of `speed`.")
    control_policy = Reading(
        lambda fan: _POLICIES.member(nvml.device_get_fan_control_policy_v2(*fan)), "Who sets its speed."
    )

    @property
    def speed(self) -> int:
        """Setting it needs privileges, and ends the control by temperature until `set_default_speed`."""
        return nvml.device_get_fan_speed_v2(*self._source)

    @speed.setter
    def speed(self, speed: int) -> None:
        handle, fan = self._source
        nvml.device_set_fan_speed_v2(handle, fan, speed)

    def set_default_speed(self) -> None:
        """Lets the temperature control it again."""
        nvml.device_set_default_fan_speed_v2(*self._source)


class CoolerInfo(Wrapper):
    """A GPU's first cooler."""

    signal_type = Reading(lambda cooler: _SIGNALS.find(cooler.signal_type), "How it is controlled, if at all.")
    target = Reading(lambda cooler: _COOLED.members_in(cooler.target), "What it cools.")


class ThermalSensor(Wrapper):
    """One sensor at one moment."""

    current_temp = number("current_temp", "Its reading.")
    default_min_temp = number("default_min_temp", "The low end of its usual range.")
    default_max_temp = number("default_max_temp", "The high end of its usual range.")
    target = Reading(lambda sensor: _MEASURED.find(int(sensor.target)) or ThermalTarget.NONE, "What it measures.")
    controller = Reading(
        lambda sensor: _CONTROLLERS.find(int(sensor.controller)) or ThermalController.UNKNOWN, "The chip that reads it."
    )


class ThermalSettings(Items[ThermalSensor]):
    """The sensors that were asked for."""


class Temperature(Wrapper, Local):
    """A GPU's temperatures."""

    margin = Reading(nvml.device_get_margin_temperature, "How much warmer it may get before it slows down.")

    def get_sensor(self) -> int:
        """The chip's temperature."""
        return nvml.device_get_temperature_v(self._source, _GPU_SENSOR)

    def get_threshold(self, threshold_type: TemperatureThresholds | str) -> int:
        """From Ada on, the first four thresholds are deprecated in favour of `Device.get_field_values`."""
        code = _THRESHOLDS.code(threshold_type)
        has_field = code <= _THRESHOLDS.code(TemperatureThresholds.GPU_MAX)
        if has_field and DeviceArch.ADA <= nvml.device_get_architecture(self._source) < DeviceArch.UNKNOWN:
            warnings.warn(
                f"NVML will stop reporting the threshold '{threshold_type}' of this GPU. "
                "Call get_field_values with a FieldId.DEV_TEMPERATURE_* instead.",
                DeprecationWarning,
                stacklevel=2,
            )
        return nvml.device_get_temperature_threshold(self._source, code)

    def get_thermal_settings(self, sensor_index: ThermalTarget | str) -> ThermalSettings:
        """The readings of one sensor, or of `"all"`."""
        settings = nvml.device_get_thermal_settings(self._source, _MEASURED.code(sensor_index))
        return ThermalSettings(map(ThermalSensor, rows(settings.sensor, settings.count)))
