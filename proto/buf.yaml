version: v2
lint:
  use:
    - STANDARD
  except:
    - SERVICE_SUFFIX # The service's public name is livegrid.v1.Grid.
breaking:
  use:
    - FILE
