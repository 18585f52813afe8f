package dev.pawl.client.pmcmd;

import dev.pawl.api.Refusal;
import dev.pawl.client.DomainsFile;
import dev.pawl.client.Login;
import dev.pawl.client.Patience;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.client.Transport;
import dev.pawl.v1.PingResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A cluster that was found, and has the service that the command named.
 *
 * @param service with that one as its service
 * @param main the cluster's own */
record FoundService(PawlClient client, PingResponse service, String main, String user) implements AutoCloseable {
    private static final String TIMEOUT_VARIABLE = "INFA_CLIENT_RESILIENCE_TIMEOUT";
    private static final long LONGEST_TIMEOUT_SECONDS = 365 * 86_400L;

    static FoundService open(Invocation command, Map<String, String> environment, Screen screen) {
        Optional<Login> login =
                command.verb() == Verb.PINGSERVICE ? Optional.of(Login.NONE) : login(command, environment);
        Patience patience = Patience.of(timeout(command, environment));
        Profile profile = locate(command, environment);
        if (login.isEmpty() && profile.login().secret().isEmpty()) {
            login = Optional.of(Profile.find(environment)
                    .map(Profile::login)
                    .orElseThrow(() -> Exit.USAGE.because(
                            "No user is given. Use -u or -uv with -p or -pv, or set PAWL_PROFILE.")));
        }
        Login chosen = login.orElse(profile.login());
        PawlClient client =
                new PawlClient(profile.withLogin(chosen), patience, notice -> screen.line("INFO: " + notice));
        try {
            PingResponse service = client.ping();
            String named = serviceName(command)
                    .flatMap(asked -> service.getServicesList().stream()
                            .filter(asked::equalsIgnoreCase)
                            .findFirst())
                    .orElse(service.getService());
            expect(
                    "Integration Service",
                    serviceName(command),
                    service.getServicesList().isEmpty() ? List.of(named) : service.getServicesList());
            expect("Domain", command.get(Flag.DOMAIN), List.of(service.getDomain()));
            return new FoundService(
                    client, service.toBuilder().setService(named).build(), service.getService(), chosen.user());
        } catch (RuntimeException e) {
            client.close();
            throw e;
        }
    }

    @Override
    public void close() {
        client.close();
    }

    /** A script that was meant for production must not run against the test cluster, nor the reverse. */
    private static void expect(String kind, Optional<String> asked, List<String> actual) {
        if (asked.isPresent() && actual.stream().noneMatch(asked.get()::equalsIgnoreCase)) {
            throw Exit.UNREACHABLE.because("Cannot connect to %s [%s]: the cluster's settings name only %s."
                    .formatted(kind, asked.get(), actual));
        }
    }

    /** Old scripts give {@code -s} an address, and some newer ones the service's name. */
    private static Optional<String> serviceName(Invocation command) {
        return command.get(Flag.SERVICE).or(() -> command.get(Flag.SERVER).filter(text -> !isAddress(text)));
    }

    private static boolean isAddress(String text) {
        return text.matches("(.*:)?\\d+");
    }

    private static Duration timeout(Invocation command, Map<String, String> environment) {
        return command.get(Flag.TIMEOUT)
                .map(text -> Invocation.number(Flag.TIMEOUT.toString(), text))
                .or(() ->
                        variable(environment, TIMEOUT_VARIABLE).map(text -> Invocation.number(TIMEOUT_VARIABLE, text)))
                .map(seconds -> Duration.ofSeconds(Math.min(seconds, LONGEST_TIMEOUT_SECONDS)))
                .orElse(Patience.DEFAULT.outage());
    }

    /** PAWL_PROFILE comes first, as an agent's host may still have the real PowerCenter's domains file. */
    private static Profile locate(Invocation command, Map<String, String> environment) {
        Optional<Path> domains = variable(environment, "INFA_DOMAINS_FILE")
                .map(Path::of)
                .or(() -> variable(environment, "INFA_HOME")
                        .map(home -> Path.of(home, "domains.infa"))
                        .filter(Files::exists))
                .filter(file -> variable(environment, "PAWL_PROFILE").isEmpty());
        Optional<Profile> found;
        try {
            found = domains.isPresent()
                    ? Optional.of(domain(domains.get(), command, environment))
                    : Profile.find(environment);
        } catch (Refusal e) {
            throw Exit.UNREACHABLE.because(e.getMessage());
        }
        Optional<String> address = command.get(Flag.SERVER).filter(FoundService::isAddress);
        if (address.isEmpty()) {
            return found.orElseThrow(() -> Exit.UNREACHABLE.because(
                    "No cluster is named. Set INFA_DOMAINS_FILE, INFA_HOME (with a domains.infa) or PAWL_PROFILE."));
        }
        return found.orElse(new Profile(List.of(), Login.NONE, Transport.AUTOMATIC))
                .withAddresses(List.of(address.get().contains(":") ? address.get() : "localhost:" + address.get()));
    }

    private static Profile domain(Path file, Invocation command, Map<String, String> environment) {
        Map<String, Profile> domains = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        domains.putAll(DomainsFile.read(file));
        if (!command.has(Flag.DOMAIN) && domains.size() == 1) {
            return domains.values().iterator().next();
        }
        return command.get(Flag.DOMAIN)
                .or(() -> variable(environment, "INFA_DEFAULT_DOMAIN"))
                .map(domains::get)
                .orElseThrow(() -> Exit.UNREACHABLE.because(
                        "%s has the domains %s. Name one with -d.".formatted(file, domains.keySet())));
    }

    private static Optional<Login> login(Invocation command, Map<String, String> environment) {
        Optional<String> user = command.get(Flag.USER)
                .or(() -> command.get(Flag.USER_VARIABLE)
                        .map(name -> required(
                                environment, name, "user", Exit.USER_VARIABLE_UNSET, Exit.USER_VARIABLE_EMPTY)));
        Optional<String> password = command.get(Flag.PASSWORD)
                .or(() -> command.get(Flag.PASSWORD_VARIABLE)
                        .map(name -> required(
                                environment,
                                name,
                                "password",
                                Exit.PASSWORD_VARIABLE_UNSET,
                                Exit.PASSWORD_VARIABLE_EMPTY)));
        String securityDomain = command.get(Flag.SECURITY_DOMAIN)
                .or(() -> command.get(Flag.SECURITY_DOMAIN_VARIABLE)
                        .map(name -> required(environment, name, "security domain", Exit.USAGE, Exit.USAGE)))
                .filter(name -> !name.isEmpty() && !name.equalsIgnoreCase("Native"))
                .map(name -> "@" + name)
                .orElse("");
        if (user.isEmpty() && password.isEmpty() && securityDomain.isEmpty()) {
            return Optional.empty();
        }
        if (user.orElse("").isEmpty() || password.isEmpty()) {
            throw Exit.USAGE.because("Give both a user (-u or -uv) and a password (-p or -pv).");
        }
        return Optional.of(Login.password(user.get() + securityDomain, password.get()));
    }

    /** The variable's name is not repeated: a script may have put the password itself there. */
    private static String required(Map<String, String> environment, String name, String what, Exit unset, Exit empty) {
        String value = environment.get(name);
        if (value == null) {
            throw unset.because("The environment variable for the " + what + " is not set. Export it.");
        }
        if (value.isEmpty()) {
            throw empty.because("The environment variable for the " + what + " is empty.");
        }
        return value;
    }

    static Optional<String> variable(Map<String, String> environment, String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
    }
}
