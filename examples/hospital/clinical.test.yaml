samples:
  hospital.clinical.patients:
    heart: { patient_id: 1, dept_code: CARDIO }
    cancer: { patient_id: 2, dept_code: ONCO }
    unassigned: { patient_id: 3 }
  hospital.staff.doctors:
    - { doctor: ana, dept_code: CARDIO }
    - { doctor: ben, dept_code: ONCO }

tests:
  hospital.clinical.patients:
    ana:
      rows: [heart]
      columns: [patient_id, name, age, email, phone, dept_code]
      masks: { email: REDACT, phone: LAST(4) }
    ben:
      rows: [cancer]
    admin: unrestricted
    everyone: denied
  hospital.staff.doctors:
    doctors: denied

invariants:
  Only admins see contact details:
    nobody_outside: [admins]
    may: see_unmasked
    tagged: pii_type
