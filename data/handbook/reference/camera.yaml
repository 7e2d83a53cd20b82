# Settings of the cooled camera for deep-sky exposures.
sensor_temperature_celsius: -10
gain: 100
exposure_seconds: 180
calibration:
  dark_frames: 30
  flat_frames: 25
