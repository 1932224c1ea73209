channels:
- conda-forge
dependencies:
- python=3.11.7
- pip
- pip:
  - foldpath==0.1.0
  - mlflow==3.19.0
  - numpy==2.4.6
  - pandas==3.1.2
  - scikit-learn==1.9.1
  - skops==0.16.0
name: foldpath
