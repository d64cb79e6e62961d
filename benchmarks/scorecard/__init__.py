"""The seeded scorecard: false alarms, power and coverage over named designs."""
