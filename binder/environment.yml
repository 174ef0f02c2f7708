# The heavy, compiled parts come from conda-forge; postBuild adds the project and what it still lacks.
name: causalnb
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch-cpu  # torch from PyPI would bring gigabytes of CUDA
  - scipy=1.13.1  # lingam's upper bound
  - ipykernel>=7.1
  - jupyterlab>=4.4
  - matplotlib-base>=3.9
  - numba>=0.61
  - pandas>=2.2
  - pyarrow>=17
  - scikit-learn>=1.5
  - statsmodels
  - pip
