package dev.pawl.connectors.sftp;

import com.google.common.base.Throwables;
import com.google.common.collect.ImmutableList;
import com.google.common.net.HostAndPort;
import dev.pawl.spi.Addressed;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.PublicKey;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.config.hosts.HostConfigEntryResolver;
import org.apache.sshd.client.config.hosts.KnownHostEntry;
import org.apache.sshd.client.keyverifier.KnownHostsServerKeyVerifier;
import org.apache.sshd.client.keyverifier.RejectAllServerKeyVerifier;
import org.apache.sshd.client.keyverifier.ServerKeyVerifier;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.common.NamedResource;
import org.apache.sshd.common.SshConstants;
import org.apache.sshd.common.SshException;
import org.apache.sshd.common.config.keys.FilePasswordProvider;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.keyprovider.KeyIdentityProvider;
import org.apache.sshd.common.util.security.SecurityUtils;
import org.apache.sshd.core.CoreModuleProperties;
import org.apache.sshd.sftp.client.SftpClient;
import org.apache.sshd.sftp.client.SftpClientFactory;
import org.jspecify.annotations.Nullable;

/** One login at a server, made when it is first needed and again after it is lost. */
final class SftpLink implements Closeable {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final Duration HEARTBEAT = Duration.ofSeconds(10);
    private static final int DEFAULT_PORT = 22;

    private final Endpoint endpoint;
    private final Host host;
    private final HostAndPort address;
    private @Nullable SshClient ssh;
    private @Nullable SftpClient sftp;
    private volatile @Nullable PublicKey refusedKey;

    SftpLink(Endpoint endpoint, Host host) {
        this.endpoint = endpoint;
        this.host = host;
        this.address = HostAndPort.fromString(endpoint.address()).withDefaultPort(DEFAULT_PORT);
    }

    synchronized SftpClient client() throws IOException {
        if (sftp != null && sftp.isOpen() && sftp.getSession().isOpen()) {
            return sftp;
        }
        close();
        Path knownHosts = host.find(
                "known-hosts-file",
                endpoint.options().get(Sftp.KNOWN_HOSTS).orElse(System.getProperty("user.home") + "/.ssh/known_hosts"));
        List<KeyPair> keys = keys();
        SshClient client = newClient(knownHosts);
        ssh = client;
        long started = System.nanoTime();
        try {
            ClientSession session = client.connect(endpoint.user(), address.getHost(), address.getPort())
                    .verify(PATIENCE)
                    .getSession();
            keys.forEach(session::addPublicKeyIdentity);
            Optional.ofNullable(host.password(endpoint)).ifPresent(session::addPasswordIdentity);
            session.auth().verify(PATIENCE);
            sftp = SftpClientFactory.instance().createSftpClient(session);
            return sftp;
        } catch (IOException e) {
            close();
            throw whyNoLogin(e, knownHosts, Duration.ofNanos(System.nanoTime() - started));
        }
    }

    /** For any failure that is not the server's answer. */
    Outage lost(Throwable cause) {
        return new Outage(endpoint, "the SFTP connection was lost: " + describe(cause), Duration.ZERO);
    }

    @Override
    public synchronized void close() {
        sftp = null;
        if (ssh != null) {
            ssh.close(true);
            ssh = null;
        }
    }

    private SshClient newClient(Path knownHosts) throws IOException {
        SshClient client = SshClient.setUpDefaultClient();
        client.setHostConfigEntryResolver(HostConfigEntryResolver.EMPTY);
        client.setKeyIdentityProvider(KeyIdentityProvider.EMPTY_KEYS_PROVIDER);
        ServerKeyVerifier known = new KnownHostsServerKeyVerifier(RejectAllServerKeyVerifier.INSTANCE, knownHosts);
        refusedKey = null;
        client.setServerKeyVerifier((session, remote, key) -> {
            boolean accepted = known.verifyServerKey(session, remote, key);
            refusedKey = accepted ? null : key;
            return accepted;
        });
        // A server shows the first kind of key that is asked for, and so those that are known come first.
        Set<String> kinds = KnownHostEntry.readKnownHostEntries(knownHosts).stream()
                .filter(entry -> entry.isHostMatch(address.getHost(), address.getPort()) && entry.getKeyEntry() != null)
                .map(entry -> KeyUtils.getCanonicalKeyType(entry.getKeyEntry().getKeyType()))
                .collect(Collectors.toSet());
        client.setSignatureFactories(client.getSignatureFactories().stream()
                .sorted(Comparator.comparing(each -> !kinds.contains(KeyUtils.getCanonicalKeyType(each.getName()))))
                .toList());
        // The processor has instructions for these.
        client.setCipherFactories(client.getCipherFactories().stream()
                .sorted(Comparator.comparing(each -> !each.getName().contains("-gcm")))
                .toList());
        CoreModuleProperties.HEARTBEAT_INTERVAL.set(client, HEARTBEAT);
        CoreModuleProperties.HEARTBEAT_NO_REPLY_MAX.set(client, (int) PATIENCE.dividedBy(HEARTBEAT));
        CoreModuleProperties.TCP_NODELAY.set(client, true);
        CoreModuleProperties.NIO2_READ_BUFFER_SIZE.set(client, 256 << 10);
        client.start();
        return client;
    }

    private List<KeyPair> keys() throws IOException {
        Optional<Path> file = endpoint.options().get(Addressed.KEY_FILE).map(host::find);
        if (file.isEmpty()) {
            return List.of();
        }
        byte[] bytes = Files.readAllBytes(file.get());
        try {
            Iterable<KeyPair> keys = SecurityUtils.loadKeyPairIdentities(
                    null,
                    NamedResource.ofName("key-file"),
                    new ByteArrayInputStream(bytes),
                    FilePasswordProvider.of(host.password(endpoint)));
            if (keys != null && keys.iterator().hasNext()) {
                return ImmutableList.copyOf(keys);
            }
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw refusal("its key-file is locked and the password does not open it, or it is damaged");
        }
        throw refusal(
                "its key-file holds no private key in OpenSSH's form or as PEM; convert one of PuTTY's with puttygen");
    }

    private RuntimeException whyNoLogin(IOException e, Path knownHosts, Duration waited) {
        PublicKey key = refusedKey;
        if (key != null) {
            return refusal(("the server's host key, %s %s, is not the one that %s has for it. If its owner"
                            + " confirms that key, add it: ssh-keyscan -p %d %s")
                    .formatted(
                            KeyUtils.getKeyType(key),
                            KeyUtils.getFingerPrint(key),
                            knownHosts,
                            address.getPort(),
                            address.getHost()));
        }
        int code = e instanceof SshException failure ? failure.getDisconnectCode() : 0;
        if (code == SshConstants.SSH2_DISCONNECT_NO_MORE_AUTH_METHODS_AVAILABLE) {
            return refusal("the server refused the login of " + endpoint.user()
                    + "; check the user, and its key-file or password");
        } else if (code == SshConstants.SSH2_DISCONNECT_KEY_EXCHANGE_FAILED) {
            return refusal(describe(e));
        }
        return new Outage(endpoint, "no SFTP server answers at " + address + ": " + describe(e), waited);
    }

    private SessionException refusal(String cause) {
        return new SessionException(endpoint.place() + ": cannot connect to " + endpoint.name() + ": " + cause);
    }

    private static String describe(Throwable failure) {
        Throwable cause = Throwables.getRootCause(failure);
        return cause instanceof UnresolvedAddressException
                ? "its name is not known"
                : cause instanceof TimeoutException
                        ? "timed out"
                        : Objects.requireNonNullElse(cause.getMessage(), "closed");
    }
}
