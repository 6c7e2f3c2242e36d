FROM python:3.12-slim
COPY . /source
RUN pip install --no-cache-dir "/source[servers]" && rm -r /source \
    && useradd --uid 1000 lensgrading && install -d -o lensgrading -m 700 /data
USER lensgrading
ENV LENSGRADING_HOME=/data
VOLUME /data
EXPOSE 8000
CMD ["gunicorn", "lensgrading.wsgi", "--bind=0.0.0.0:8000", "--workers=4", "--threads=4", "--preload", "--no-control-socket"]
