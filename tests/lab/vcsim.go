// Two uses of govmomi, the library through which the machine API's provider talks to vCenter.
//
//	vcsim serve CERTIFICATE KEY USER PASSWORD FREE_GIB   runs its simulator on loopback, and prints the port
//	vcsim find URL                                       answers each line "KIND<tab>DATACENTER<tab>NAME" with its finder
package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func serve(certificate, key, user, password, freeGiB string) {
	model := simulator.VPX()
	model.Datacenter, model.Pool, model.Datastore, model.Machine, model.ClusterHost = 2, 1, 2, 0, 1
	must(0, model.Create())
	for _, entity := range simulator.Map.All("Datastore") {
		entity.(*simulator.Datastore).Summary.FreeSpace = must(strconv.ParseInt(freeGiB, 10, 64)) << 30
	}
	model.Service.TLS = &tls.Config{Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(certificate, key))}}
	model.Service.Listen = &url.URL{Host: "127.0.0.1:0", User: url.UserPassword(user, password)}
	fmt.Println("port", model.Service.NewServer().URL.Port())
	select {}
}

// lookUp makes the same call for each kind as the provider does.
func lookUp(ctx context.Context, finder *find.Finder, kind, name string) (object.Reference, error) {
	switch kind {
	case "template":
		return finder.VirtualMachine(ctx, name)
	case "folder":
		return finder.FolderOrDefault(ctx, name)
	case "datastore":
		return finder.DatastoreOrDefault(ctx, name)
	default:
		return finder.ResourcePoolOrDefault(ctx, name)
	}
}

func answer(address string) {
	ctx := context.Background()
	client := must(govmomi.NewClient(ctx, must(url.Parse(address)), true))
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fields, finder := strings.Split(lines.Text(), "\t"), find.NewFinder(client.Client, false)
		finder.SetDatacenter(must(finder.DatacenterOrDefault(ctx, fields[1])))
		found, err := lookUp(ctx, finder, fields[0], fields[2])
		switch err.(type) {
		case nil:
			fmt.Println(found.Reference().Value)
		case *find.MultipleFoundError, *find.DefaultMultipleFoundError:
			fmt.Println("several")
		case *find.NotFoundError, *find.DefaultNotFoundError:
			fmt.Println("none")
		default:
			fmt.Println(err)
		}
	}
}

func main() {
	if arguments := os.Args[2:]; os.Args[1] == "serve" {
		serve(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4])
	} else {
		answer(arguments[0])
	}
}
