schemas:
  hospital.clinical:
    grants:
      doctors: [USE SCHEMA, SELECT]
    row_filters:
      own_departments:
        where: dept_code IN (SELECT dept_code FROM hospital.staff.doctors WHERE doctor = current_user())
        except: [admins]

tables:
  hospital.clinical.patients:
    columns:
      email:
        tags: { pii_type: email }
      phone:
        tags: { pii_type: phone }
