package dev.pawl.logins;

import com.google.common.base.Throwables;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.util.concurrent.UncheckedExecutionException;
import com.unboundid.ldap.sdk.DN;
import com.unboundid.ldap.sdk.Filter;
import com.unboundid.ldap.sdk.LDAPConnection;
import com.unboundid.ldap.sdk.LDAPConnectionOptions;
import com.unboundid.ldap.sdk.LDAPException;
import com.unboundid.ldap.sdk.LDAPURL;
import com.unboundid.ldap.sdk.ResultCode;
import com.unboundid.ldap.sdk.SearchRequest;
import com.unboundid.ldap.sdk.SearchResultEntry;
import com.unboundid.ldap.sdk.SearchScope;
import com.unboundid.ldap.sdk.SimpleBindRequest;
import com.unboundid.ldap.sdk.extensions.StartTLSExtendedRequest;
import com.unboundid.util.ssl.HostNameSSLSocketVerifier;
import dev.pawl.v1.Grant;
import io.grpc.Status;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.SocketFactory;
import javax.net.ssl.SSLContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An LDAP or Active Directory server, always over TLS. What it said of a user is believed for a short time. */
public final class LdapDomain implements SecurityDomain {
    private static final Logger LOG = LoggerFactory.getLogger(LdapDomain.class);
    private static final int PATIENCE_MILLIS = 5000;
    private static final long SHUNNED_MILLIS = 1000;
    private static final int ACCOUNT_DISABLED = 2;
    /** Active Directory counts tenths of a microsecond from 1601. */
    private static final Instant WINDOWS_EPOCH = Instant.parse("1601-01-01T00:00:00Z");

    private static final long TICKS_IN_SECOND = 10_000_000;
    private static final List<String> ATTRIBUTES = List.of(
            "entryUUID",
            "objectGUID",
            "nsUniqueId",
            "memberOf",
            "userAccountControl",
            "accountExpires",
            "pwdAccountLockedTime",
            "nsAccountLock",
            "shadowExpire");
    private static final List<String> PASSWORD_TIMES = List.of("pwdLastSet", "pwdChangedTime", "shadowLastChange");

    private record Person(String entry, Identity identity, String passwordTime) {}

    private final String name;
    private final SSLContext tls;
    private final List<LDAPURL> servers = new ArrayList<>();
    private final SimpleBindRequest searcher;
    private final String base;
    private final String nameAttribute;
    private final String userFilter;
    private final String groupFilter;
    private final Map<String, List<Grant>> roles;
    private final Duration recheck;
    private final Cache<String, Optional<Person>> known;
    /** So that calls do not pile up behind a server that is silent. */
    private final Cache<LDAPURL, String> down = CacheBuilder.newBuilder()
            .expireAfterWrite(Duration.ofMillis(SHUNNED_MILLIS))
            .build();

    LdapDomain(DomainKeys keys, SSLContext tls) {
        this.name = keys.name();
        this.tls = tls;
        searcher = new SimpleBindRequest(
                keys.find("bind-dn").orElse(""),
                keys.secret("bind-password-file").orElse(""));
        base = keys.require("base");
        nameAttribute = keys.find("name-attribute").orElse("uid");
        userFilter = keys.find("user-filter").orElse("(objectClass=*)");
        groupFilter = keys.find("group-filter").orElse("(|(member={dn})(uniqueMember={dn})(memberUid={name}))");
        recheck = keys.duration("recheck", "1m");
        known = CacheBuilder.newBuilder()
                .maximumSize(10_000)
                .expireAfterWrite(recheck)
                .build();
        roles = keys.roles(group -> normal(group)
                .orElseThrow(() -> keys.fault(
                        "name the group " + group + " by its whole DN, as in cn=etl,ou=groups,dc=example,dc=com")));
        try {
            for (String url : keys.list("ldap")) {
                servers.add(new LDAPURL(url));
            }
            Filter.create(userFilter);
            Filter.create(groupFilter);
        } catch (LDAPException e) {
            throw keys.fault(String.valueOf(e.getMessage()));
        }
        if (servers.isEmpty()
                || searcher.getBindDN().isEmpty() != (searcher.getPassword().getValueLength() == 0)) {
            throw keys.fault(
                    "it needs ldap with its servers' URLs, or an issuer; and a bind-dn needs its bind-password-file");
        }
    }

    @Override
    public String name() {
        return name;
    }

    /** For how long an answer is believed. */
    public Duration recheck() {
        return recheck;
    }

    /** Empty for a user who is not there, or is disabled. */
    public Optional<Identity> find(String user) {
        return person(user).map(Person::identity);
    }

    /** Changes with the user's password, where the directory records when that was set. */
    public String passwordTime(String user) {
        return person(user).map(Person::passwordTime).orElse("");
    }

    /** A server takes an empty password for no login at all, and says yes. */
    public boolean accepts(String user, String password) {
        // Somebody who has just joined a group need not wait.
        known.invalidate(user.toLowerCase(Locale.ROOT));
        return !password.isEmpty()
                && person(user)
                        .map(person -> ask(connection -> {
                            try {
                                connection.bind(person.entry(), password);
                                return true;
                            } catch (LDAPException e) {
                                if (!ResultCode.isConnectionUsable(e.getResultCode())) {
                                    throw e;
                                }
                                return false;
                            }
                        }))
                        .orElse(false);
    }

    private Optional<Person> person(String user) {
        try {
            return known.get(
                    user.toLowerCase(Locale.ROOT),
                    () -> ask(connection -> search(connection, user.substring(0, user.length() - name.length() - 1))));
        } catch (ExecutionException | UncheckedExecutionException e) {
            Throwables.throwIfUnchecked(Objects.requireNonNull(e.getCause()));
            throw new IllegalStateException(e);
        }
    }

    private Optional<Person> search(LDAPConnection connection, String login) throws LDAPException {
        connection.bind(searcher.duplicate());
        List<SearchResultEntry> found = connection
                .search(
                        base,
                        SearchScope.SUB,
                        Filter.createANDFilter(
                                Filter.create(userFilter), Filter.createEqualityFilter(nameAttribute, login)),
                        Stream.of(ATTRIBUTES, PASSWORD_TIMES, List.of(nameAttribute))
                                .flatMap(List::stream)
                                .toArray(String[]::new))
                .getSearchEntries();
        // A server ignores blanks around a name, and such a spelling would be another user here.
        Optional<String> own = found.size() != 1 || isDisabled(found.get(0))
                ? Optional.empty()
                : values(found.get(0), nameAttribute)
                        .filter(login::equalsIgnoreCase)
                        .findFirst();
        if (own.isEmpty()) {
            return Optional.empty();
        }
        SearchResultEntry entry = found.get(0);
        String filter = Pattern.compile("\\{(dn|name)}")
                .matcher(groupFilter)
                .replaceAll(part -> Matcher.quoteReplacement(
                        Filter.encodeValue(part.group(1).equals("dn") ? entry.getDN() : own.get())));
        List<Grant> grants = Stream.concat(
                        values(entry, "memberOf"),
                        connection
                                .search(base, SearchScope.SUB, filter, SearchRequest.NO_ATTRIBUTES)
                                .getSearchEntries()
                                .stream()
                                .map(SearchResultEntry::getDN))
                .flatMap(group -> normal(group).stream())
                .flatMap(group -> roles.getOrDefault(group, List.of()).stream())
                .distinct()
                .toList();
        String subject = Stream.of("entryUUID", "objectGUID", "nsUniqueId")
                .filter(entry::hasAttribute)
                .map(id -> HexFormat.of().formatHex(entry.getAttributeValueBytes(id)))
                .findFirst()
                .orElse(entry.getDN());
        return Optional.of(new Person(
                entry.getDN(),
                new Identity(own.get() + "@" + name, subject, grants),
                PASSWORD_TIMES.stream().flatMap(time -> values(entry, time)).collect(Collectors.joining(" "))));
    }

    /** A lockout after wrong passwords does not count, or anybody could stop a user's jobs. */
    private static boolean isDisabled(SearchResultEntry entry) {
        long lastDay = Objects.requireNonNullElse(entry.getAttributeValueAsLong("shadowExpire"), 0L);
        long expires = Objects.requireNonNullElse(entry.getAttributeValueAsLong("accountExpires"), 0L);
        return (Objects.requireNonNullElse(entry.getAttributeValueAsLong("userAccountControl"), 0L) & ACCOUNT_DISABLED)
                        != 0
                || (expires > 0
                        && WINDOWS_EPOCH.plusSeconds(expires / TICKS_IN_SECOND).isBefore(Instant.now()))
                || (lastDay > 0 && lastDay <= LocalDate.now(ZoneOffset.UTC).toEpochDay())
                || entry.hasAttributeValue("nsAccountLock", "true")
                || values(entry, "pwdAccountLockedTime").anyMatch("000001010000Z"::equals);
    }

    private static Stream<String> values(SearchResultEntry entry, String attribute) {
        return Stream.ofNullable(entry.getAttributeValues(attribute)).flatMap(Stream::of);
    }

    private static Optional<String> normal(String group) {
        try {
            return Optional.of(DN.normalize(group));
        } catch (LDAPException e) {
            return Optional.empty();
        }
    }

    private interface Question<T> {
        T ask(LDAPConnection connection) throws LDAPException;
    }

    /** Of the first server that answers. */
    private <T> T ask(Question<T> question) {
        String why = "";
        for (LDAPURL server : servers) {
            why = down.getIfPresent(server);
            if (why == null) {
                try (LDAPConnection connection = connect(server)) {
                    return question.ask(connection);
                } catch (LDAPException e) {
                    why = e.getResultCode().getName();
                    down.put(server, why);
                    LOG.warn(
                            "The directory {} at {} cannot be asked: {}",
                            name,
                            server,
                            Throwables.getRootCause(e).toString());
                }
            }
        }
        throw Status.UNAVAILABLE
                .withDescription("the directory " + name + " cannot be asked (" + why + "); the node's log says more")
                .asRuntimeException();
    }

    private LDAPConnection connect(LDAPURL server) throws LDAPException {
        LDAPConnectionOptions options = new LDAPConnectionOptions();
        options.setConnectTimeoutMillis(PATIENCE_MILLIS);
        options.setResponseTimeoutMillis(PATIENCE_MILLIS);
        options.setSSLSocketVerifier(new HostNameSSLSocketVerifier(true));
        boolean secure = server.getScheme().equals("ldaps");
        LDAPConnection connection = new LDAPConnection(
                secure ? tls.getSocketFactory() : SocketFactory.getDefault(),
                options,
                server.getHost(),
                server.getPort());
        try {
            ResultCode started = secure
                    ? ResultCode.SUCCESS
                    : connection
                            .processExtendedOperation(new StartTLSExtendedRequest(tls))
                            .getResultCode();
            if (!started.equals(ResultCode.SUCCESS)) {
                throw new LDAPException(started, "it refuses StartTLS");
            }
            return connection;
        } catch (LDAPException e) {
            connection.close();
            throw e;
        }
    }
}
