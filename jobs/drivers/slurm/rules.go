package slurm

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Rules takes six commands at most.
func (Driver) Rules(ctx context.Context, at models.Site, logins []string) (*models.ClusterRules, error) {
	var rules *models.ClusterRules
	var nodes []site.Node
	var partitions []models.Partition
	var lacks []string
	err := together(
		func() error { lacks = lackedPrograms(ctx, at); return nil },
		func() (err error) { rules, err = configAt(ctx, at); return err },
		func() (err error) { nodes, err = nodesAt(ctx, at); return err },
		func() (err error) { partitions, err = partitionsAt(ctx, at); return err },
	)
	if err != nil {
		return nil, err
	}
	rules.Partitions, rules.Nodes, rules.Lacks = partitions, groupNodes(nodes), lacks
	return rules, readLogins(ctx, at, rules, logins)
}

func configAt(ctx context.Context, at models.Site) (*models.ClusterRules, error) {
	c := command{"scontrol", "show", "config"}
	output, err := c.run(ctx, at, "")
	if err != nil {
		return nil, err
	}
	r, lines := &record{values: map[string]string{}}, map[string]string{}
	for line := range strings.Lines(output) {
		key, value, _ := strings.Cut(line, "=")
		if key = strings.TrimSpace(key); lines[key] == "" {
			r.values[key], lines[key] = strings.TrimSpace(value), line
		}
	}
	rules := readConfig(r)
	if r.problem != nil {
		key, _, _ := strings.Cut(r.problem.Error(), " ")
		return nil, unreadable(c, lines[key], r.problem)
	}
	return rules, nil
}

var versionNumber = regexp.MustCompile(`^(\d\d)\.(\d\d)\.(\d{1,3})`)

func readConfig(r *record) *models.ClusterRules {
	var version []int
	if found := versionNumber.FindStringSubmatch(r.text("SLURM_VERSION")); found != nil {
		for _, digits := range found[1:] {
			n, _ := readNumber(digits)
			version = append(version, n)
		}
	} else {
		r.fail("SLURM_VERSION", "a version")
	}
	from := func(first ...int) bool { return slices.Compare(version, first) >= 0 }
	enforces := func(what string) bool {
		return slices.Contains(r.list("AccountingStorageEnforce"), what) || slices.Contains(r.list("AccountingStorageEnforce"), "all")
	}
	rules := &models.ClusterRules{
		Name: r.text("ClusterName"), Version: r.text("SLURM_VERSION"), Memory: readMemoryRules(r),
		CountsMemory: strings.Contains(strings.ToUpper(r.text("SelectTypeParameters")), "MEMORY"), WholeNodes: r.text("SelectType") == "select/linear",
		EvenCores: from(23, 11), ReservesGPUs: from(23, 11) && slices.Contains(r.list("AccountingStorageTRES"), models.ResourceGPU), NestsAccounts: from(23, 2),
		HasAccounting: r.text("AccountingStorageType") == "accounting_storage/slurmdbd",
		Enforces:      models.Enforcement{Associations: enforces("associations"), QOS: enforces("qos"), Limits: enforces("limits") || enforces("safe")},
	}
	// A new reservation is tried out as a job, which with no default asks for all of the node's memory.
	_, usualPerNode := r.limit("DefMemPerNode")
	rules.NeedsUsualMemory = from(25, 11, 2) && rules.CountsMemory
	rules.NeedsIdleNodes = rules.NeedsUsualMemory && rules.Memory.UsualPerCPU == 0 && !usualPerNode
	return rules
}

func readMemoryRules(r *record) models.MemoryRules {
	mebibytes := func(key string) models.Bytes {
		n, _ := r.limit(key)
		return models.Bytes(n) * models.MiB
	}
	return models.MemoryRules{UsualPerCPU: mebibytes("DefMemPerCPU"), MostPerCPU: mebibytes("MaxMemPerCPU"), MostPerNode: mebibytes("MaxMemPerNode")}
}

func partitionsAt(ctx context.Context, at models.Site) ([]models.Partition, error) {
	return show(ctx, at, listing{kind: "partitions", firstKey: "PartitionName"}, readPartition)
}

func readPartition(r *record) models.Partition {
	allowed := func(key string) []string {
		if r.text(key) == "ALL" {
			return nil
		}
		return r.list(key)
	}
	p := models.Partition{
		Name: r.text("PartitionName"), Default: r.text("Default") == "YES", MaxTime: r.length("MaxTime"), QOS: r.text("QoS"), Memory: readMemoryRules(r),
		AllowedAccounts: allowed("AllowAccounts"), AllowedQOS: allowed("AllowQos"), AllowedGroups: allowed("AllowGroups"),
		DeniedAccounts: r.list("DenyAccounts"), DeniedQOS: r.list("DenyQos"), RootOnly: r.text("RootOnly") == "YES", NeedsReservation: r.text("ReqResv") == "YES",
		// A node that one user has to themselves is no more use beside others' jobs than one that a job has.
		WholeNodes: r.text("OverSubscribe") == "EXCLUSIVE" || r.text("ExclusiveUser") == "YES" || r.text("Exclusive") != "" && r.text("Exclusive") != "NO",
	}
	switch state := r.text("State"); state {
	case "UP":
	case "DOWN", "DRAIN", "INACTIVE":
		p.Closed = state
	default:
		r.fail("State", "a partition's state")
	}
	for _, c := range []models.Cap{{Name: "MaxNodes", Of: models.ResourceNode}, {Name: "MinNodes", Of: models.ResourceNode}, {Name: "MaxCPUsPerNode", Of: models.ResourceCPU}} {
		if n, set := r.limit(c.Name); set && (c.Name != "MinNodes" || n > 1) {
			c.Amount = int64(n)
			p.Caps = append(p.Caps, c)
		}
	}
	return p
}

func groupNodes(nodes []site.Node) (groups []models.NodeGroup) {
	indexes := map[string]int{}
	for _, node := range nodes {
		key := fmt.Sprint(node.Partitions, node.Cores, node.Threads, node.Shards)
		i, known := indexes[key]
		if !known {
			i, groups = len(groups), append(groups, models.NodeGroup{Partitions: node.Partitions, Cores: node.Cores, Threads: node.Threads, Shards: node.Shards})
			indexes[key] = i
		}
		groups[i].Names = append(groups[i].Names, node.Name)
	}
	return groups
}

// readLogins is needed because one unknown user would have Slurm refuse a whole community's reservation.
func readLogins(ctx context.Context, at models.Site, rules *models.ClusterRules, logins []string) error {
	var groups []string
	for _, p := range rules.Partitions {
		groups = append(groups, p.AllowedGroups...)
	}
	var people, members [][]string
	err := together(
		func() (err error) { people, err = lookUp(ctx, at, "passwd", logins); return err },
		func() (err error) { members, err = lookUp(ctx, at, "group", groups); return err },
	)
	if err != nil || len(logins) == 0 {
		return err
	}
	rules.Known = map[string]bool{}
	for _, login := range logins {
		rules.Known[login] = false
	}
	withGroupID := map[string][]string{}
	for _, entry := range people {
		rules.Known[entry[0]], withGroupID[entry[3]] = true, append(withGroupID[entry[3]], entry[0])
	}
	for _, entry := range members {
		if rules.Groups == nil {
			rules.Groups = map[string][]string{}
		}
		listed := slices.DeleteFunc(splitList(entry[3]), func(login string) bool { return !rules.Known[login] })
		rules.Groups[entry[0]] = slices.Compact(slices.Sorted(slices.Values(append(listed, withGroupID[entry[2]]...))))
	}
	return nil
}

// lookUp gives the entries that a Unix database has for some names, each with at least four fields.
func lookUp(ctx context.Context, at models.Site, database string, names []string) (entries [][]string, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	// getent exits with 2 if any is unknown.
	output, err := command{"sh", "-c", `xargs getent "$0" --; [ $? -le 123 ]`, database}.run(ctx, at, strings.Join(names, "\n"))
	for line := range strings.Lines(output) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) >= 4 {
			entries = append(entries, fields)
		}
	}
	return entries, err
}
