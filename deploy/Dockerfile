# Build it from the unpacked distribution, which deploy/package leaves in target/:
#   docker build -t pawl -f deploy/Dockerfile .
# The base needs Java 17 or later, glibc, a shell and coreutils. Add to it whatever your command tasks call.
ARG BASE=eclipse-temurin:17-jre
FROM $BASE

COPY bin /opt/pawl/bin
COPY libexec /opt/pawl/libexec
COPY lib /opt/pawl/lib
COPY drivers /opt/pawl/drivers
ENV PATH=/opt/pawl/bin:$PATH \
    PAWL_CONFIG=/etc/pawl/node.yaml \
    PAWL_CACHE_DIR=/var/cache/pawl

RUN echo 'pawl:x:7450:7450::/var/lib/pawl:/bin/sh' >>/etc/passwd \
 && echo 'pawl:x:7450:' >>/etc/group \
 && install -d -o pawl -g pawl /etc/pawl /var/lib/pawl /var/cache/pawl /mnt/pawl
USER pawl
WORKDIR /var/lib/pawl
# Makes the class-data archives now, so that the first start has them.
RUN /opt/pawl/libexec/make-archives

EXPOSE 7450 7451
# Run it with --init: something must reap the orphans of command tasks.
ENTRYPOINT ["pawl"]
CMD ["node"]
