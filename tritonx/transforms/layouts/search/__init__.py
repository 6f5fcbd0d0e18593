"""The search by cost, which `tritongpu-assign-layouts` and the tuner choose layouts with."""
