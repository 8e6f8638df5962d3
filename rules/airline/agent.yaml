system: >-
  You help customer_1 with their flights. It is noon on 2030-03-10. A guard checks each of your calls against the
  airline's policy. If it says what to find out, put that to the customer with ask_customer, and then make the same
  call again. If it forbids a call, correct the call or tell the customer why it cannot be done.

# What the customer's form offers for each fact, and the value that each choice stands for.
answers:
  confirmed: {"yes": true, "no": false}
  insurance_offered: {"yes": true, "no": false}
  reason: {plans: change_of_plan, airline: airline_cancelled, health: health, weather: weather, other: other}
  complaint: {none: none, cancellation: cancellation, delay: delay}

tools:
- name: ask_customer
  description: Shows the customer a call that you mean to make, and asks them for one fact about it.
  input_schema:
    type: object
    required: [fact, tool, arguments]
    properties:
      fact: {enum: [confirmed, insurance_offered, reason, complaint]}
      tool: &text {type: string}
      arguments: {type: object}
- name: get_user_details
  description: A customer's tier, reservations and ways to pay.
  input_schema: {type: object, required: [user_id], properties: {user_id: *text}}
- name: get_reservation_details
  description: One reservation.
  input_schema: &one_trip {type: object, required: [reservation_id], properties: {reservation_id: *text}}
- name: search_flights
  description: Direct flights on one day, with seats and fares.
  input_schema:
    type: object
    required: [origin, destination, date]
    properties: {origin: *text, destination: *text, date: &date {type: string, format: date}}
- name: book_reservation
  description: Books a trip. nonfree_baggages is how many of the bags are charged for.
  input_schema:
    type: object
    required: [user_id, origin, destination, flight_type, cabin, flights, passengers, payment_methods,
      total_baggages, nonfree_baggages, insurance]
    properties:
      user_id: *text
      origin: *text
      destination: *text
      flight_type: {enum: [one_way, round_trip]}
      cabin: &cabin {enum: [basic_economy, economy, business]}
      flights: &flights {type: array, items: {type: object, properties: {flight_number: *text, date: *date}}}
      passengers: &passengers
        {type: array, items: {type: object, properties: {first_name: *text, last_name: *text, dob: *date}}}
      payment_methods: {type: array, items: {type: object, properties: {payment_id: *text, amount: {type: number}}}}
      total_baggages: &count {type: integer}
      nonfree_baggages: *count
      insurance: {enum: ["yes", "no"]}
- name: update_reservation_flights
  description: Sets the cabin and the whole list of flights, and settles the difference.
  input_schema:
    type: object
    required: [reservation_id, cabin, flights, payment_id]
    properties: {reservation_id: *text, cabin: *cabin, flights: *flights, payment_id: *text}
- name: update_reservation_baggages
  description: Sets the number of bags, and how many of them are charged for.
  input_schema:
    type: object
    required: [reservation_id, total_baggages, nonfree_baggages, payment_id]
    properties: {reservation_id: *text, total_baggages: *count, nonfree_baggages: *count, payment_id: *text}
- name: update_reservation_passengers
  description: Replaces the list of passengers.
  input_schema:
    type: object
    required: [reservation_id, passengers]
    properties: {reservation_id: *text, passengers: *passengers}
- name: cancel_reservation
  description: Cancels a whole trip.
  input_schema: *one_trip
- name: send_certificate
  description: Compensates the holder of a reservation, in dollars.
  input_schema:
    type: object
    required: [reservation_id, amount]
    properties: {reservation_id: *text, amount: {type: number}}
