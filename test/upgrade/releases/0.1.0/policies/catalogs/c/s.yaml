# yaml-language-server: $schema=../../weir.schema.json
tables:
  c.s.copy:
    denies:
      ana: [SELECT]
  c.s.t:
    columns:
      email:
        tags:
          pii_type: email
    row_filters:
      own:
        where: dept = current_user_attribute('dept')
        except: [admins]
