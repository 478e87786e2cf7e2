FROM python:3.13-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE NOTICE ./
COPY core core
COPY training training
COPY service service
COPY models models
RUN python -m venv /opt/numerant \
    && /opt/numerant/bin/pip install --no-cache-dir --constraint constraints.txt '.[grpc]'

FROM python:3.13-slim-bookworm
RUN useradd --uid 10001 --create-home numerant \
    && install --directory --mode 700 --owner numerant /data
COPY --from=build /opt/numerant /opt/numerant
ENV PATH=/opt/numerant/bin:$PATH \
    NUMERANT_HOME=/data \
    MPLCONFIGDIR=/tmp/matplotlib
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=10s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["numerant"]
CMD ["serve", "--host", "0.0.0.0"]
