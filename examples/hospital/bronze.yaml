# The tag follows the data, so the copies in later layers need no entry.
tables:
  hospital.bronze.admissions:
    columns:
      email:
        tags: { pii_type: email }
