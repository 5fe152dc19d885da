# docker build -f services/Dockerfile -t stream-stance:0.1.0 .
# For training, which needs torch: add --build-arg EXTRAS='[offline]' and tag it stream-stance-offline:0.1.0
FROM python:3.11.14-slim-bookworm AS base

FROM base AS build
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY stream_stance stream_stance
COPY offline/stance_offline offline/stance_offline
COPY services/stance_services services/stance_services
RUN python -m venv --without-pip /opt/stance \
    && python -m pip --python /opt/stance/bin/python install --no-cache-dir --constraint constraints.txt ".${EXTRAS}"

FROM base
# A new volume takes its owner from the folder that it covers, so the secrets can be made without root.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp stance \
    && install -d -o stance -g stance /secrets/redis /secrets/serve /secrets/workers /secrets/grafana
COPY --from=build /opt/stance /opt/stance
ENV PATH=/opt/stance/bin:$PATH PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /tmp
ENTRYPOINT ["stream-stance"]
CMD ["--help"]
