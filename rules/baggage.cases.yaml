format: 1
facts:
  fare: 200
  cabin: main_cabin
  region: us
  direction: from_us
  status: []
  cardholder: false
  military: none
  own_flights: true
  bags: [&bag {kind: checked, length: 30, width: 20, height: 12, weight: 50}] # on both limits
cases:
# The cabin
- name: no bags
  facts: {bags: []}
  outputs: {accepted: true, refused: [], bag_fees: 0, total: 200}
- name: a carry-on, a personal item and a care item, turned any way
  facts:
    bags:
    - &carry_on {kind: carry_on, length: 9, width: 22, height: 14, weight: 20}
    - {kind: personal_item, length: 18, width: 14, height: 8, weight: 5}
    - {<<: *bag, kind: care_item}
  outputs: {bag_fees: 0}
- name: a carry-on an inch too deep is checked
  facts: {bags: [{<<: *carry_on, length: 10}]}
  outputs: {bag_fees: 40}
- name: a second carry-on is checked
  facts: {bags: [*carry_on, *carry_on]}
  outputs: {bag_fees: 40}
- name: a garment bag of 51 inches
  facts: {bags: [{kind: garment_bag, length: 30, width: 17, height: 4, weight: 8}]}
  outputs: {bag_fees: 0}
- name: a garment bag of 52 inches
  facts: {bags: [{kind: garment_bag, length: 30, width: 18, height: 4, weight: 8}]}
  outputs: {bag_fees: 40}

# Places in the hold
- name: one bag at home
  outputs: {bag_fees: 40, total: 240}
- name: four bags at home, at 40, 45, 150 and 200
  facts: {bags: [*bag, *bag, *bag, *bag]}
  outputs: {bag_fees: 435}
- name: three bags to Mexico, at 35, 45 and 200
  facts: {region: mexico, bags: [*bag, *bag, *bag]}
  outputs: {bag_fees: 280}
- name: two bags to Europe, the first of them free
  facts: {region: europe, bags: [*bag, *bag]}
  outputs: {bag_fees: 100}
- name: Basic Economy pays for the first too
  facts: {region: europe, cabin: basic_economy, bags: [*bag, *bag]}
  outputs: {bag_fees: 175}
- name: Main Plus has one free place at home
  facts: {cabin: main_plus, bags: [*bag, *bag]}
  outputs: {bag_fees: 45}
- name: two are free out of Cuba
  facts: {region: cuba, direction: to_us, cabin: basic_economy, bags: [*bag, *bag]}
  outputs: {bag_fees: 0}
- name: First has two free places at home
  facts: {cabin: first, bags: [*bag, *bag, *bag]}
  outputs: {bag_fees: 150}
- name: and three abroad
  facts: {cabin: first, region: japan, bags: [*bag, *bag, *bag]}
  outputs: {bag_fees: 0}
- name: a Flagship cabin has three at home
  facts: {cabin: flagship_first, bags: [*bag, *bag, *bag]}
  outputs: {bag_fees: 0}
- name: a card earns a place at home
  facts: {cardholder: true}
  outputs: {bag_fees: 0}
- name: but not for Canada
  facts: {cardholder: true, region: canada}
  outputs: {bag_fees: 35}
- name: the best tier counts, and tiers do not add up
  facts: {status: [gold, platinum], bags: [*bag, *bag, *bag]}
  outputs: {bag_fees: 150}
- name: a tier earns nothing on a partner's flight
  facts: {status: [emerald], own_flights: false}
  outputs: {bag_fees: 40}
- name: military orders earn five places
  facts: {military: on_orders, bags: [*bag, *bag, *bag, *bag, *bag, *bag]}
  outputs: {bag_fees: 200}

# Surcharges
- {name: 51 pounds, facts: {bags: [{<<: *bag, weight: 51}]}, outputs: {bag_fees: 70}}
- {name: 53 pounds, facts: {bags: [{<<: *bag, weight: 53}]}, outputs: {bag_fees: 70}}
- {name: 54 pounds, facts: {bags: [{<<: *bag, weight: 54}]}, outputs: {bag_fees: 140}}
- {name: 70 pounds, facts: {bags: [{<<: *bag, weight: 70}]}, outputs: {bag_fees: 140}}
- {name: 71 pounds, facts: {bags: [{<<: *bag, weight: 71}]}, outputs: {bag_fees: 240}}
- {name: 63 inches, facts: {bags: [{<<: *bag, length: 31}]}, outputs: {bag_fees: 70}}
- {name: 65 inches, facts: {bags: [{<<: *bag, length: 33}]}, outputs: {bag_fees: 70}}
- {name: 66 inches, facts: {bags: [{<<: *bag, length: 34}]}, outputs: {bag_fees: 240}}
- name: 71 pounds to Asia
  facts: {region: japan, bags: [{<<: *bag, weight: 71}]}
  outputs: {bag_fees: 450}
- name: heavy and large pays the greater surcharge
  facts: {bags: [{<<: *bag, length: 34, weight: 54}]}
  outputs: {bag_fees: 240}
- name: in Business, the heavy bag gets a free place, wherever it is listed
  facts: {cabin: business, bags: [*bag, *bag, {<<: *bag, weight: 70}]}
  outputs: {bag_fees: 150}
- name: an unknown weight bounds the fees
  facts: {bags: [{<<: *bag, weight: null}]}
  outputs: {bag_fees: {min: 40, max: 240, may_be_null: true}}
  missing: ["bags[1].weight"]

# Refusals
- name: 71 pounds does not fly to Europe
  facts: {region: europe, bags: [*bag, {<<: *bag, weight: 71}]}
  outputs: {accepted: false, refused: [{bag: 2}], bag_fees: null, total: null}
- name: 100 pounds and 115 inches fly at home
  facts: {bags: [{<<: *bag, length: 83, weight: 100}]}
  outputs: {accepted: true}
- name: a pound or an inch more does not
  facts: {bags: [{<<: *bag, weight: 101}, {<<: *bag, length: 84}]}
  outputs: {refused: [{bag: 1}, {bag: 2}]}
